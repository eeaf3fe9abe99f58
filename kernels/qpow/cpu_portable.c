#define VECTOR_LANES 1
#define VECTOR_MUL32(a, b) (((a)&GL_EPSILON) * ((b)&GL_EPSILON))
#define QPOW_CPU_SEARCH qpow_search_portable
#include "kernels/qpow/cpu_search.h"
