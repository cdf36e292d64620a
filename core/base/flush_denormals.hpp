// Treats denormal floats as zero within a scope, since each costs an x86 about 150 cycles.
#pragma once

#if defined(__SSE2__)
#include <pmmintrin.h>
#endif

namespace bumpfit {

#if defined(__SSE2__)
class FlushDenormals {
 public:
  FlushDenormals() { _mm_setcsr(saved_ | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON); }
  ~FlushDenormals() { _mm_setcsr(saved_); }
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;

 private:
  unsigned saved_ = _mm_getcsr();
};
#else
struct [[maybe_unused]] FlushDenormals {};
#endif

}  // namespace bumpfit
