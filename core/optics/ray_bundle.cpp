#include "core/optics/ray_bundle.hpp"

#include <algorithm>
#include <span>
#include <string_view>
#include <unordered_map>

#include "core/base/host_executor.hpp"

namespace bumpfit {
namespace {

constexpr std::size_t kRaysPerBundle = 32 * kRaysPerBatch;
static_assert(3 * kRaysPerBundle < UINT16_MAX);

template <class T>
std::string_view key_of(const RayColumn<T>& column) {
  return {reinterpret_cast<const char*>(&column), sizeof column};
}

template <class T>
class ColumnStore {
 public:
  explicit ColumnStore(std::deque<RayColumn<T>>& columns) : columns_(columns) {}

  const RayColumn<T>* keep(const RayColumn<T>& column) {
    if (const auto known = by_bytes_.find(key_of(column)); known != by_bytes_.end())
      return known->second;
    const RayColumn<T>& kept = columns_.emplace_back(column);
    return by_bytes_[key_of(kept)] = &kept;
  }

 private:
  static_assert(sizeof(RayColumn<T>) == kRaysPerBatch * sizeof(T), "a key must have no padding");

  std::deque<RayColumn<T>>& columns_;
  std::unordered_map<std::string_view, const RayColumn<T>*> by_bytes_;
};

/// Fills in the bundle's points, and their entries in `slot_of`. Other entries are not cleared.
void assign_slots(std::span<const Ray> rays, std::vector<Index>& slot_of, RayBundle& bundle) {
  for (const bool takes_owned : {true, false}) {
    for (const Ray& ray : rays) {
      for (const Index point : ray.facet.corner) {
        if (point == Facet::kStill) continue;
        Index& slot = slot_of[point];
        const bool has_slot = slot < bundle.points.size() && bundle.points[slot] == point;
        if (has_slot || (takes_owned && slot != Facet::kStill)) continue;
        slot = static_cast<Index>(bundle.points.size());
        bundle.points.push_back(point);
      }
    }
    if (takes_owned) bundle.owned = bundle.points.size();
  }
}

void fill_slots(View<const float> displacement, RayBundle& bundle) {
  std::ranges::transform(bundle.points, bundle.slots.begin(),
                         [values = displacement.data()](Index point) { return values[point]; });
  bundle.slots.back() = 0;
}

}  // namespace

BundledFacetRenderer::BundledFacetRenderer(const FacetRays& given)
    : bundles_(divide_up(given.rays.size(), kRaysPerBundle)) {
  ColumnStore numbers(numbers_);
  ColumnStore slots(corners_);
  std::vector<Index> slot_of(given.corners.first.size(), Facet::kStill);
  for (std::size_t first = 0; first < given.rays.size(); first += kRaysPerBundle) {
    RayBundle& bundle = bundles_[first / kRaysPerBundle];
    const std::size_t count = std::min(kRaysPerBundle, given.rays.size() - first);
    assign_slots(std::span(given.rays).subspan(first, count), slot_of, bundle);
    bundle.slots.resize(bundle.points.size() + 1);
    bundle.batches.resize(divide_up(count, kRaysPerBatch));
    std::size_t start = first;
    for (RayBatch& batch : bundle.batches) {
      RayOf<RayColumn<float>> rays{};
      Incidence<RayColumn<float>> incidence{};
      std::array<RayColumn<std::uint16_t>, 3> corners{};
      for (auto& column : corners) column.fill(static_cast<std::uint16_t>(bundle.points.size()));
      for (std::size_t k = 0, i = start++; i < first + count; ++k, i += bundle.batches.size()) {
        const auto enter = [k](RayColumn<float>& column, float value) { column[k] = value; };
        for_each_number(rays, given.rays[i], enter);
        for_each_number(incidence, given.incidence[std::min(i, given.incidence.size() - 1)], enter);
        for (std::size_t c = 0; c < corners.size(); ++c) {
          const Index point = given.rays[i].facet.corner[c];
          if (point != Facet::kStill) corners[c][k] = static_cast<std::uint16_t>(slot_of[point]);
        }
      }
      const auto keep = [&](auto& kept, const auto& column) { kept = numbers.keep(column); };
      for_each_number(batch.rays, rays, keep);
      for_each_number(batch.incidence, incidence, keep);
      batch.corners = {slots.keep(corners[0]), slots.keep(corners[1]), slots.keep(corners[2])};
    }
  }
}

void BundledFacetRenderer::render(const TransportSetting& setting, View<const float> displacement,
                                  View<std::int64_t> light) {
  const auto cast = [&](std::size_t first, std::size_t end, std::int64_t* draft) {
    for (RayBundle& bundle : std::span(bundles_).subspan(first, end - first)) {
      fill_slots(displacement, bundle);
      cast_rays(setting, bundle, draft);
    }
  };
  parallel_splat(bundles_.size(), 1, {light.data(), light.size()}, cast);
}

void BundledFacetRenderer::recall(View<const float> displacement) {
  parallel_for(bundles_.size(), [&](std::size_t k) { fill_slots(displacement, bundles_[k]); });
}

void BundledFacetRenderer::pull_back(const TransportSetting& setting,
                                     const FilmGradient<float>& pixel_gradient, View<const float>,
                                     View<float> gradient, View<double> cost) {
  const auto hand_over = [values = gradient.data()](const RayBundle& bundle, std::size_t first,
                                                    std::size_t end) {
    for (std::size_t k = first; k < end; ++k) values[bundle.points[k]] += bundle.slots[k];
  };
  const auto pull = [&](std::size_t first, std::size_t end) {
    double sum = 0;
    for (RayBundle& bundle : std::span(bundles_).subspan(first, end - first)) {
      sum += pull_back_rays(setting, bundle, pixel_gradient);
      hand_over(bundle, 0, bundle.owned);
    }
    return sum;
  };
  cost.set(0, HostExecutor::sum_runs<double>(bundles_.size(), 1, pull));
  for (const RayBundle& bundle : bundles_) hand_over(bundle, bundle.owned, bundle.points.size());
}

}  // namespace bumpfit
