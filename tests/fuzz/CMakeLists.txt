set(targets events messages miner_quic miners nodes npy numbers queries settings upstreams v1)

# tests/fuzz/run makes the build that has libFuzzer. Any other only compiles them, so that they
# keep up with the code and are linted.
if(NOT ADIT_SANITIZE MATCHES fuzzer)
  list(TRANSFORM targets APPEND .c)
  add_library(fuzz_targets OBJECT ${targets} server.c)
  target_link_libraries(fuzz_targets adit_server)
  return()
endif()

add_library(fuzz_server STATIC server.c "${PROJECT_SOURCE_DIR}/server/main/main.c")
target_compile_definitions(fuzz_server PRIVATE main=server_main)
target_compile_options(fuzz_server PRIVATE -Wno-missing-prototypes)
target_link_libraries(fuzz_server adit_server)

foreach(name IN LISTS targets)
  add_executable(fuzz-${name} ${name}.c)
  target_link_libraries(fuzz-${name} fuzz_server)
  target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
endforeach()
target_sources(fuzz-npy PRIVATE "${PROJECT_SOURCE_DIR}/worker/commands/npy.c")
target_link_options(fuzz-upstreams PRIVATE
                    LINKER:--wrap=dialer_tick,--wrap=quic_open,--wrap=quic_send,--wrap=quic_close)
