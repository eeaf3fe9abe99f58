#define VECTOR_LANES 8
#define BLAKE512_CPU_SEARCH blake512_search_avx512
#include "kernels/blake512/cpu_search.h"
