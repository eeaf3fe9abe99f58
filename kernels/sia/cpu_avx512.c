#define VECTOR_LANES 8
#define SIA_CPU_SEARCH sia_search_avx512
#include "kernels/sia/cpu_search.h"
