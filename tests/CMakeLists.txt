pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")

function(adit_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)
endfunction()

# Each unit/NAME_test.c or .cpp is a program, with the device code of unit/NAME_probe.cu if there is
# any. All run as they are but two, which take a device and a kernel.
file(GLOB sources CONFIGURE_DEPENDS unit/*_test.c unit/*_test.cpp)
set_property(SOURCE ${sources} PROPERTY COMPILE_DEFINITIONS
             TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
foreach(source ${sources})
  string(REGEX REPLACE ".*/(.*)_test\\.c(pp)?$" "\\1" name "${source}")
  add_executable(${name}_test ${source})
  target_link_libraries(${name}_test adit_server adit_worker adit_cli PkgConfig::cmocka)
  file(GLOB probe CONFIGURE_DEPENDS unit/${name}_probe.cu)
  if(CMAKE_CUDA_COMPILER)
    target_sources(${name}_test PRIVATE ${probe})
  endif()
  if(NOT name MATCHES "^(search|miss_rate)$")
    adit_test(${name} ${name}_test)
  endif()
endforeach()

adit_test(search_portable search_test cpu all portable)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  adit_test(search_avx2 search_test cpu all avx2)
  adit_test(search_avx512 search_test cpu all avx512)
endif()

# If it found no machine code in the object, the kernels would only be slower, and nothing would say.
if(CMAKE_CUDA_COMPILER AND ADIT_CUDA_ARCHITECTURES MATCHES "(^|;)[789][0-9]a?(-real)?(;|$)")
  adit_test(regalloc_changes_the_build cmp $<TARGET_OBJECTS:qpow_scalar_cu>
            "${PROJECT_BINARY_DIR}/kernels/qpow_scalar_cu.o")
  set_tests_properties(regalloc_changes_the_build PROPERTIES PASS_REGULAR_EXPRESSION " differ: ")
endif()

# Preloaded into programs before any sanitizer's runtime, so it must not need one.
add_library(fake_clock MODULE support/fakes/clock.c)
target_compile_options(fake_clock PRIVATE -fno-sanitize=all)
target_link_options(fake_clock PRIVATE -fno-sanitize=all)

add_executable(number_values support/number_values.c)
target_link_libraries(number_values adit_proto)

add_subdirectory(load)
add_subdirectory(fuzz)
