# adit_merkle is for Adit's own programs. adit-merkle is the same code as the library that is
# installed: it holds its own CUDA runtime, and exports only what its header declares.
set(version 1.0.0)
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

adit_library(adit_merkle *.c)
if(CMAKE_CUDA_COMPILER)
  file(GLOB cuda CONFIGURE_DEPENDS cuda/*.c cuda/*.cu)
  target_sources(adit_merkle PRIVATE ${cuda})
endif()
target_include_directories(adit_merkle PUBLIC include)
target_link_libraries(adit_merkle PUBLIC adit_kernels ${CMAKE_DL_LIBS})
set_target_properties(adit_merkle PROPERTIES POSITION_INDEPENDENT_CODE ON)

# The hash goes into the shared library too. Being hidden, its functions are still inlined.
foreach(target adit_hashes adit_kernels)
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:C>:-fPIC;-fvisibility=hidden>")
endforeach()

set(exports "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
add_library(adit-merkle SHARED $<TARGET_OBJECTS:adit_merkle>)
target_include_directories(adit-merkle INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(adit-merkle PRIVATE adit_kernels ${CMAKE_DL_LIBS})
target_link_options(adit-merkle PRIVATE "LINKER:--version-script=${exports},--gc-sections,--as-needed")
set_target_properties(adit-merkle PROPERTIES VERSION ${version} SOVERSION 1 EXPORT_NAME merkle
                      LINK_DEPENDS "${exports}" LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")

# Both ways of finding it go by relative paths, so an installed prefix may be moved.
file(RELATIVE_PATH headers_from_library "${CMAKE_INSTALL_FULL_LIBDIR}"
     "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(adit-merkle.pc.in adit-merkle.pc @ONLY)
write_basic_package_version_file(AditMerkleConfigVersion.cmake VERSION ${version}
                                 COMPATIBILITY SameMajorVersion)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME merkle)
set(package "${CMAKE_INSTALL_LIBDIR}/cmake/AditMerkle")
install(TARGETS adit-merkle EXPORT AditMerkle)
install(DIRECTORY include/ TYPE INCLUDE)
install(EXPORT AditMerkle NAMESPACE Adit:: FILE AditMerkleConfig.cmake DESTINATION "${package}")
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/AditMerkleConfigVersion.cmake" DESTINATION "${package}")
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/adit-merkle.pc"
        DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
