adit_library(adit_worker */*.c)
target_link_libraries(adit_worker PUBLIC adit_proto adit_merkle PkgConfig::libuv
                                         PkgConfig::libsystemd ${CMAKE_DL_LIBS})
if(CMAKE_CUDA_COMPILER)
  file(GLOB sources CONFIGURE_DEPENDS */cuda/*.c)
  target_sources(adit_worker PRIVATE ${sources})
endif()
adit_program(adit-worker commands/main.c adit_worker)
