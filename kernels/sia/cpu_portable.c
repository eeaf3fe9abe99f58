#define VECTOR_LANES 1
#define SIA_CPU_SEARCH sia_search_portable
#include "kernels/sia/cpu_search.h"
