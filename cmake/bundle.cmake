# Installs the libraries that `program` loads, with their licences, but for those of glibc and GCC:
# every host has them, and its GPU driver was built against its own.
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES "${program}" RESOLVED_DEPENDENCIES_VAR libraries
     PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|dl|m|pthread|resolv|rt|gcc_s|stdc[+][+])[.]so")
foreach(library IN LISTS libraries)
  get_filename_component(name "${library}" NAME)
  file(REAL_PATH "${library}" real)
  file(INSTALL "${real}" DESTINATION "${CMAKE_INSTALL_PREFIX}/lib/adit" RENAME "${name}")

  execute_process(COMMAND dpkg-query --search "*/${name}" OUTPUT_VARIABLE owner
                  COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCH "^[^:]+" package "${owner}")
  file(REAL_PATH "/usr/share/doc/${package}/copyright" licence)
  file(INSTALL "${licence}" DESTINATION "${CMAKE_INSTALL_PREFIX}/share/doc/${package}")
endforeach()
