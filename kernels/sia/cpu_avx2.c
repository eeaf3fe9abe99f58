#define VECTOR_LANES 4
#define SIA_CPU_SEARCH sia_search_avx2
#include "kernels/sia/cpu_search.h"
