adit_library(adit_db *.c ecm/*.c)
adit_embed(adit_db db/sql sql/*.sql)
adit_embed(adit_db db/migrations migrations/*.sql)
target_link_libraries(adit_db PUBLIC adit_proto PkgConfig::sqlite3 PkgConfig::libuv)
