# Beside the programs, so that tests/support/harness.py finds them.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

add_executable(adit-load main.c load.c connection.c latency.c)
target_link_libraries(adit-load adit_server)

add_executable(adit-echo echo.c)
target_link_libraries(adit-echo adit_server)
