adit_library(adit_db *.c ecm/*.c ledger/*.c pool/*.c)
target_link_libraries(adit_db PUBLIC adit_proto PkgConfig::sqlite3 PkgConfig::libuv)
adit_embed(adit_db db/migrations migrations/*.sql)

# The named statements of sql/, as C strings declared in "db/sql.h".
file(GLOB files CONFIGURE_DEPENDS sql/*.sql)
set(output "${PROJECT_BINARY_DIR}/generated/db/sql")
set(script "${PROJECT_SOURCE_DIR}/cmake/named_sql.cmake")
add_custom_command(
  OUTPUT "${output}.c" "${output}.h"
  COMMAND "${CMAKE_COMMAND}" "-DOUTPUT=${output}" "-DFILES=${files}" -P "${script}"
  DEPENDS ${files} "${script}"
  VERBATIM)
target_sources(adit_db PRIVATE "${output}.c")
