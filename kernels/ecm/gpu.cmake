# Factoring's kernels have three forms, for sm_75, sm_80 and sm_90, and each GPU's code is made from
# the PTX of the latest that it can run. That halves the time to compile. It also avoids the PTX that
# nvcc 13.0 makes for sm_100 and later, which spills the carries.
add_library(adit_ecm_gpu OBJECT ecm/gpu.cu)
foreach(architecture ${CMAKE_CUDA_ARCHITECTURES})
  if(NOT architecture MATCHES "^([0-9]+)[af]?(-real|-virtual)?$")
    return() # Such as "native", which is left to CMake.
  endif()
  foreach(form 75 80 90)
    if(CMAKE_MATCH_1 GREATER_EQUAL form)
      set(ptx compute_${form})
    endif()
  endforeach()
  if(NOT CMAKE_MATCH_2 STREQUAL "-virtual")
    list(APPEND ecm_codes "--generate-code=arch=${ptx},code=sm_${CMAKE_MATCH_1}")
  endif()
  if(NOT CMAKE_MATCH_2 STREQUAL "-real")
    list(APPEND ecm_codes "--generate-code=arch=${ptx},code=${ptx}")
  endif()
endforeach()
set_target_properties(adit_ecm_gpu PROPERTIES CUDA_ARCHITECTURES OFF)
target_compile_options(adit_ecm_gpu PRIVATE ${ecm_codes})
