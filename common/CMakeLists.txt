adit_library(adit_common *.c)
target_link_libraries(adit_common PUBLIC PkgConfig::inih PkgConfig::gnutls PkgConfig::libcjson m)
