// The optics run in lanes. What lies scattered in memory is gathered and scattered a ray at a time,
// in loops of their own, which beats the gather instructions.
#include <algorithm>
#include <array>
#include <cstring>

#include "core/base/flush_denormals.hpp"
#include "core/optics/ray_bundle.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/optics/facet_lanes.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "core/base/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace bumpfit::HWY_NAMESPACE {
namespace {

using Column = RayColumn<float>;
using Corners = std::array<Column, 3>;
using Optics = RayTransport<Lanes>;

inline void gather(const RayBatch& batch, const float* displacements, Corners& corners) {
  for (std::size_t c = 0; c < corners.size(); ++c) {
    const std::uint16_t* slots = batch.corners[c]->data();
#pragma GCC unroll 8
    for (std::size_t k = 0; k < kRaysPerBatch; ++k) corners[c][k] = displacements[slots[k]];
  }
}

/// Loads the rays or the incidence of a batch, from ray k on.
template <template <class> class Numbers>
inline Numbers<Lanes> lanes_at(const Numbers<const Column*>& columns, std::size_t k) {
  Numbers<Lanes> lanes{};
  for_each_number(lanes, columns, [k](Lanes& to, const Column* from) { to = load(&(*from)[k]); });
  return lanes;
}

inline Beam<Lanes> beams_at(const RayBatch& batch, const Corners& corners, std::size_t k) {
  const Lanes first = load(&corners[0][k]);
  return beam_of<Lanes>(lanes_at(batch.rays, k), lanes_at(batch.incidence, k),
                        {first, load(&corners[1][k]) - first, load(&corners[2][k]) - first});
}

inline void store_first_pixel(const Optics::Landing& at, int columns, std::int32_t* to) {
  hn::StoreU(hn::Add(hn::Mul(hn::ConvertTo(IntTag(), at.up.first.raw), hn::Set(IntTag(), columns)),
                     hn::ConvertTo(IntTag(), at.across.first.raw)),
             IntTag(), to);
}

HWY_FLATTEN void cast_on_target(const TransportSetting& setting, const RayBundle& bundle,
                                std::int64_t* film) {
  const FlushDenormals flush;
  const Optics optics(setting);
  const Quad<std::size_t> offsets = setting.pixels_from(0, 0);
  Corners corners{};
  Quad<Column> portions{};
  RayColumn<std::int32_t> pixels{};
  for (const RayBatch& batch : bundle.batches) {
    gather(batch, bundle.slots.data(), corners);
    for (std::size_t k = 0; k < kRaysPerBatch; k += kLanes) {
      const auto at = optics.land(beams_at(batch, corners, k));
      const Quad<Lanes> parts = Optics::portions(at);
      for (std::size_t j = 0; j < parts.size(); ++j) store(parts[j], &portions[j][k]);
      store_first_pixel(at, setting.columns, &pixels[k]);
    }
    for (std::size_t k = 0; k < kRaysPerBatch; ++k) {
      for (std::size_t j = 0; j < offsets.size(); ++j)
        film[pixels[k] + offsets[j]] += static_cast<std::int64_t>(portions[j][k]);
    }
  }
}

HWY_FLATTEN double pull_back_on_target(const TransportSetting& setting, RayBundle& bundle,
                                       const FilmGradient<float>& by_film) {
  const FlushDenormals flush;
  const Optics optics(setting);
  const std::vector<float> displacements = bundle.slots;
  std::ranges::fill(bundle.slots, 0.0F);
  float* gradient = bundle.slots.data();
  const float* pixel_gradient = by_film.of_pixels.data();
  const double mean_gradient = by_film.mean.data()[0];
  Corners corners{};
  RayColumn<std::int32_t> pixels{};
  std::array<Beam<Lanes>, kRaysPerBatch / kLanes> beams;
  std::array<Optics::Landing, kRaysPerBatch / kLanes> landings;
  alignas(64) std::array<std::array<float, 2 * kRaysPerBatch>, 2> gradient_pairs{};  // lower, upper
  Lanes costs;
  for (const RayBatch& batch : bundle.batches) {
    gather(batch, displacements.data(), corners);
    for (std::size_t v = 0; v < beams.size(); ++v) {
      beams[v] = beams_at(batch, corners, v * kLanes);
      landings[v] = optics.land(beams[v]);
      store_first_pixel(landings[v], setting.columns, &pixels[v * kLanes]);
    }
    const float* upper_gradient = pixel_gradient + setting.columns;
#pragma GCC unroll 4
    for (std::size_t k = 0; k < kRaysPerBatch; ++k) {
      std::memcpy(&gradient_pairs[0][2 * k], pixel_gradient + pixels[k], 2 * sizeof(float));
      std::memcpy(&gradient_pairs[1][2 * k], upper_gradient + pixels[k], 2 * sizeof(float));
    }
    for (std::size_t v = 0, k = 0; v < beams.size(); ++v, k += kLanes) {
      const auto low =
          unzip(load(&gradient_pairs[0][2 * k]), load(&gradient_pairs[0][2 * k + kLanes]));
      const auto high =
          unzip(load(&gradient_pairs[1][2 * k]), load(&gradient_pairs[1][2 * k + kLanes]));
      const std::array<Lanes, 3> by_corner =
          beam_adjoint(lanes_at(batch.rays, k),
                       optics.pull_back(beams[v], landings[v], {low[0], low[1], high[0], high[1]},
                                        Lanes(mean_gradient)));
      for (std::size_t c = 0; c < corners.size(); ++c) store(by_corner[c], &corners[c][k]);
      costs = costs + optics.own_cost(beams[v], landings[v]);
    }
    for (std::size_t c = 0; c < corners.size(); ++c) {
      const std::uint16_t* slots = batch.corners[c]->data();
#pragma GCC unroll 8
      for (std::size_t k = 0; k < kRaysPerBatch; ++k) gradient[slots[k]] += corners[c][k];
    }
  }
  return lane_sum(costs);
}

}  // namespace
}  // namespace bumpfit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bumpfit {

HWY_EXPORT(cast_on_target);
HWY_EXPORT(pull_back_on_target);

void cast_rays(const TransportSetting& setting, const RayBundle& bundle, std::int64_t* film) {
  HWY_DYNAMIC_DISPATCH(cast_on_target)(setting, bundle, film);
}

double pull_back_rays(const TransportSetting& setting, RayBundle& bundle,
                      const FilmGradient<float>& by_film) {
  return HWY_DYNAMIC_DISPATCH(pull_back_on_target)(setting, bundle, by_film);
}

}  // namespace bumpfit
#endif
