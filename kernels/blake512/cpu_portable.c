#define VECTOR_LANES 1
#define BLAKE512_CPU_SEARCH blake512_search_portable
#include "kernels/blake512/cpu_search.h"
