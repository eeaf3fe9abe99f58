pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")

function(adit_test_program name library)
  file(GLOB source unit/${name}.c unit/${name}.cpp)
  add_executable(${name} ${source})
  target_link_libraries(${name} ${library} PkgConfig::cmocka)
endfunction()

function(adit_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)
endfunction()

foreach(name field qpow blake range parse pool rates credit chain troubles arrivals)
  adit_test_program(${name}_test adit_server)
  adit_test(${name} ${name}_test)
endforeach()

foreach(name desk replay blake_replay tune quark quark_replay)
  adit_test_program(${name}_test adit_worker)
  adit_test(${name} ${name}_test)
endforeach()
if(CMAKE_CUDA_COMPILER)
  target_sources(replay_test PRIVATE unit/field_probe.cu)
endif()

# tests/gpu runs these programs, and replay_test, on a GPU.
adit_test_program(miss_rate_test adit_worker)
adit_test_program(search_test adit_worker)
adit_test(search_portable search_test cpu all portable)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  adit_test(search_avx2 search_test cpu all avx2)
  adit_test(search_avx512 search_test cpu all avx512)
endif()

add_subdirectory(load)
add_subdirectory(fuzz)
