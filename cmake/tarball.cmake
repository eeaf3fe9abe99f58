# CPack reads this before each generator. The tarball is the worker and its libraries, as one.
if(CPACK_GENERATOR STREQUAL TGZ)
  set(CPACK_PACKAGE_FILE_NAME adit-worker-${CPACK_PACKAGE_VERSION}-linux-${CPACK_ADIT_PROCESSOR})
  set(CPACK_INSTALL_CMAKE_PROJECTS "${CPACK_ADIT_BUILD}" Adit worker /
                                   "${CPACK_ADIT_BUILD}" Adit libraries /)
endif()
