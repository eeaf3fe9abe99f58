adit_library(adit_proto *.c ecm/*.c)
adit_generate(adit_proto proto/documents embed openapi.json)
target_link_libraries(adit_proto PUBLIC adit_common adit_hashes PkgConfig::libcjson
                                        PkgConfig::libcurl PkgConfig::gmp)
