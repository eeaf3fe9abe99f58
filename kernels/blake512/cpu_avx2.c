#define VECTOR_LANES 4
#define BLAKE512_CPU_SEARCH blake512_search_avx2
#include "kernels/blake512/cpu_search.h"
