adit_library(adit_cli *.c commands/*.c)
target_link_libraries(adit_cli PUBLIC adit_proto)
adit_program(adit main.c adit_cli)
