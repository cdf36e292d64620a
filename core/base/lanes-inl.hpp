// SIMD floats with the vocabulary of core/base/portable.hpp. Compiled once per Highway target.
//
// These functions must not be force-inlined: the shared templates that call them have no target
// of their own until they are inlined into a kernel.

#if defined(BUMPFIT_LANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef BUMPFIT_LANES_INL
#undef BUMPFIT_LANES_INL
#else
#define BUMPFIT_LANES_INL
#endif

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include <array>

#include "core/base/cubic_table.hpp"

HWY_BEFORE_NAMESPACE();
namespace bumpfit::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using FloatTag = hn::ScalableTag<float>;
using IntTag = hn::RebindToSigned<FloatTag>;
inline constexpr std::size_t kLanes = hn::MaxLanes(FloatTag());

struct Lanes {
  hn::Vec<FloatTag> raw;

  Lanes() : raw(hn::Zero(FloatTag())) {}
  explicit Lanes(double value) : raw(hn::Set(FloatTag(), static_cast<float>(value))) {}
  explicit Lanes(hn::Vec<FloatTag> vector) : raw(vector) {}
};

struct LaneMask {
  hn::Mask<FloatTag> raw;
};

inline Lanes load(const float* from) { return Lanes(hn::LoadU(FloatTag(), from)); }
inline Lanes broadcast(float value) { return Lanes(hn::Set(FloatTag(), value)); }
inline Lanes counting_from(float first) {
  static constexpr std::array<float, 16> kCounts = {0, 1, 2,  3,  4,  5,  6,  7,
                                                    8, 9, 10, 11, 12, 13, 14, 15};
  static_assert(kLanes <= kCounts.size());
  return Lanes(hn::Add(load(kCounts.data()).raw, broadcast(first).raw));
}
inline void store(Lanes value, float* to) { hn::StoreU(value.raw, FloatTag(), to); }
inline float lane_sum(Lanes a) { return hn::GetLane(hn::SumOfLanes(FloatTag(), a.raw)); }
/// Returns the even elements of the two in a row, and the odd ones.
inline std::array<Lanes, 2> unzip(Lanes low, Lanes high) {
#if HWY_TARGET == HWY_SCALAR
  return {low, high};
#else
  return {Lanes(hn::ConcatEven(FloatTag(), high.raw, low.raw)),
          Lanes(hn::ConcatOdd(FloatTag(), high.raw, low.raw))};
#endif
}
inline bool none(LaneMask mask) { return hn::AllFalse(FloatTag(), mask.raw); }

inline Lanes operator+(Lanes a, Lanes b) { return Lanes(hn::Add(a.raw, b.raw)); }
inline Lanes operator-(Lanes a, Lanes b) { return Lanes(hn::Sub(a.raw, b.raw)); }
inline Lanes operator*(Lanes a, Lanes b) { return Lanes(hn::Mul(a.raw, b.raw)); }
inline Lanes operator/(Lanes a, Lanes b) { return Lanes(hn::Div(a.raw, b.raw)); }
inline Lanes operator-(Lanes a) { return Lanes(hn::Neg(a.raw)); }
inline LaneMask operator<(Lanes a, Lanes b) { return {hn::Lt(a.raw, b.raw)}; }
inline LaneMask operator==(Lanes a, Lanes b) { return {hn::Eq(a.raw, b.raw)}; }

inline Lanes mul_add(Lanes a, Lanes b, Lanes c) { return Lanes(hn::MulAdd(a.raw, b.raw, c.raw)); }
inline Lanes mul_sub(Lanes a, Lanes b, Lanes c) { return Lanes(hn::MulSub(a.raw, b.raw, c.raw)); }
inline Lanes choose(LaneMask mask, Lanes yes, Lanes no) {
  return Lanes(hn::IfThenElse(mask.raw, yes.raw, no.raw));
}
inline Lanes min_of(Lanes a, Lanes b) { return Lanes(hn::Min(a.raw, b.raw)); }
inline Lanes max_of(Lanes a, Lanes b) { return Lanes(hn::Max(a.raw, b.raw)); }
inline Lanes absolute(Lanes a) { return Lanes(hn::Abs(a.raw)); }
inline Lanes whole_part(Lanes a) {
  return Lanes(hn::ConvertTo(FloatTag(), hn::ConvertTo(IntTag(), a.raw)));
}
inline Lanes square_root(Lanes a) { return Lanes(hn::Sqrt(a.raw)); }
inline Lanes sine(Lanes a) { return Lanes(hn::Sin(FloatTag(), a.raw)); }
inline Lanes cosine(Lanes a) { return Lanes(hn::Cos(FloatTag(), a.raw)); }

/// Returns exp(-q / 2) to 2e-7, at half the cost of a general exp. It stops falling at q =
/// `deepest`: as a rule at 2^-50, so that no later product is denormal. |q| may be up to 170.
inline Lanes bell(Lanes q, double deepest = 69) {
  const Lanes to_power(-0.5 * std::numbers::log2e);
  const Lanes rounder(12582912.0 + 127);  // 1.5 * 2^23 leaves an integer in the low bits.
  q = min_of(q, Lanes(deepest));
  const Lanes shifted = mul_add(q, to_power, rounder);
  const Lanes f = mul_add(q, to_power, rounder - shifted);  // It lies in [-0.5, 0.5].
  Lanes p = mul_add(Lanes(0.0013264727), f, Lanes(0.0096715129));
  p = mul_add(p, f, Lanes(0.0555073375));
  p = mul_add(p, f, Lanes(0.2402224208));
  p = mul_add(p, f, Lanes(0.6931469776));  // NOLINT(*-std-numbers): fitted, not ln 2
  p = mul_add(p, f, Lanes(1.0));
  const auto exponent = hn::ShiftLeft<23>(hn::BitCast(IntTag(), shifted.raw));
  return p * Lanes(hn::BitCast(FloatTag(), exponent));
}

#if HWY_TARGET != HWY_SCALAR
/// Returns the cubics of every fourth interval, one after the other.
template <class Tag>
hn::Vec<Tag> load_cubics(Tag tag, const Cubic<float>* table, const std::int32_t* intervals) {
  if constexpr (hn::MaxLanes(Tag()) == 4) {
    return hn::LoadU(tag, &table[intervals[0]].c0);
  } else {
    const hn::Half<Tag> half;
    return hn::Combine(tag, load_cubics(half, table, intervals + hn::MaxLanes(half)),
                       load_cubics(half, table, intervals));
  }
}
#endif

/// Whole cubics are loaded and transposed, which is several times faster than four gathers.
inline TablePlace<Lanes> locate(View<const Cubic<float>> table, Lanes rho) {
  const auto count = static_cast<double>(table.size());
  const Lanes position = rho * Lanes(count);
  const Lanes last(count - 1);
  const auto interval = hn::ConvertTo(IntTag(), choose(position < last, position, last).raw);
  const Lanes t = position - Lanes(hn::ConvertTo(FloatTag(), interval));
  std::array<std::int32_t, kLanes> intervals{};
  hn::StoreU(interval, IntTag(), intervals.data());
#if HWY_TARGET == HWY_SCALAR
  return {static_cast<Cubic<Lanes>>(table[intervals[0]]), t};
#else
  const FloatTag tag;
  const auto a = load_cubics(tag, table.data(), intervals.data());
  const auto b = load_cubics(tag, table.data(), &intervals[1]);
  const auto c = load_cubics(tag, table.data(), &intervals[2]);
  const auto d = load_cubics(tag, table.data(), &intervals[3]);
  const auto low_ac = hn::InterleaveLower(tag, a, c);
  const auto low_bd = hn::InterleaveLower(tag, b, d);
  const auto high_ac = hn::InterleaveUpper(tag, a, c);
  const auto high_bd = hn::InterleaveUpper(tag, b, d);
  return {{Lanes(hn::InterleaveLower(tag, low_ac, low_bd)),
           Lanes(hn::InterleaveUpper(tag, low_ac, low_bd)),
           Lanes(hn::InterleaveLower(tag, high_ac, high_bd)),
           Lanes(hn::InterleaveUpper(tag, high_ac, high_bd))},
          t};
#endif
}

}  // namespace bumpfit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

template <>
struct bumpfit::LaneOf<bumpfit::HWY_NAMESPACE::Lanes> {
  using Type = float;
};

#endif
