#include "core/geometry/ray_caster.hpp"

#include <algorithm>
#include <cfloat>

#include "core/base/groups.hpp"

namespace bumpfit {
namespace {

/// A ray that passes this share of a triangle's size outside it still hits, so that none slips
/// through an edge or past a rim.
constexpr double kEdgeSlack = 1e-3;

constexpr std::size_t kLeafSize = 8;

/// This is the test of Moeller and Trumbore (1997). It returns NaN for a miss.
double hit_distance(const Vec3& origin, const Vec3& direction, const std::array<Vec3, 3>& corners,
                    double side) {
  const Vec3 a = corners[1] - corners[0];
  const Vec3 b = corners[2] - corners[0];
  const Vec3 p = cross(direction, b);
  const double facing = dot(a, p);
  if ((facing > 0) != (side > 0)) return NAN;
  const Vec3 q = cross(origin - corners[0], a);
  const double u = dot(origin - corners[0], p) / facing;
  const double v = dot(direction, q) / facing;
  return u >= -kEdgeSlack && v >= -kEdgeSlack && u + v <= 1 + kEdgeSlack ? dot(b, q) / facing : NAN;
}

constexpr std::array<Vec3, 3> kUprightAxes = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};

Vec3 along_axes(const Vec3& p, const std::array<Vec3, 3>& axes) {
  return {dot(p, axes[0]), dot(p, axes[1]), dot(p, axes[2])};
}

Vec3 reciprocals(const Vec3& v) { return {1 / v[0], 1 / v[1], 1 / v[2]}; }

/// The chance that a ray meets a box goes with this.
double half_area(const std::array<Range, 3>& box) {
  return box[0].size() * (box[1].size() + box[2].size()) + box[1].size() * box[2].size();
}

/// Returns the ends of a triangle's longest side.
std::array<Vec3, 2> longest_side(std::span<const Vec3> positions, const Triangle& t) {
  const auto squared = [&](std::size_t k) {
    const Vec3 side = positions[t[(k + 1) % 3]] - positions[t[k]];
    return dot(side, side);
  };
  const std::size_t k = std::ranges::max({0, 1, 2}, {}, squared);
  return {positions[t[k]], positions[t[(k + 1) % 3]]};
}

}  // namespace

/// A triangle, with the middle and the length of its longest side as shares of the mesh's size.
struct RayCaster::Item {
  Triangle triangle;
  std::array<float, 3> middle;
  float length;
  bool is_thin;
};

template <class Hit>
struct RayCaster::Search {
  const RayCaster& caster;
  Vec3 origin, direction;
  Range span;
  const Hit& hit;
  /// Triangles with one of these vertices are passed over. Every edge of a fan meets all its boxes.
  std::span<const Index> ends{};
  Vec3 per_length = reciprocals(direction);
  double least = kInfinity;

  [[nodiscard]] bool has_an_end(const Triangle& t) const {
    return std::ranges::any_of(ends, [&](Index v) { return t[0] == v || t[1] == v || t[2] == v; });
  }

  [[nodiscard]] bool meets(const Node& node) const {
    const bool leans = node.axes != kNoIndex;
    const Vec3 from = leans ? along_axes(origin, caster.axes_[node.axes]) : origin;
    const Vec3 per =
        leans ? reciprocals(along_axes(direction, caster.axes_[node.axes])) : per_length;
    Range inside{span.low, std::min(span.high, least)};
    for (std::size_t k = 0; k < 3; ++k) {
      const double a = (node.box[k].low - from[k]) * per[k];
      const double b = (node.box[k].high - from[k]) * per[k];
      inside = {std::max(inside.low, std::min(a, b)), std::min(inside.high, std::max(a, b))};
    }
    return inside.low <= inside.high && inside.low < kInfinity;
  }

  /// Returns the least t so far.
  double below(Index own) {
    if (own >= caster.nodes_.size()) return least;
    const Node& node = caster.nodes_[own];
    if (!meets(node) || has_an_end(node.shared)) return least;
    if (node.second_child != 0) {
      below(own + 1);
      return below(node.second_child);
    }
    for (Index k = node.first; k < node.end; ++k) {
      if (has_an_end(caster.triangles_[k])) continue;
      const double distance = hit(caster.triangles_[k]);
      if (distance >= span.low && distance <= span.high) least = std::min(least, distance);
    }
    return least;
  }
};

RayCaster::RayCaster(std::span<const Vec3> positions, std::vector<Triangle> triangles)
    : positions_(positions), triangles_(std::move(triangles)) {
  // A triangle is thin if it is lower than this share of its length.
  constexpr double kThin = 0.125;
  if (triangles_.empty()) return;
  const std::array<Range, 3> all = bounds_of(positions);
  const Vec3 low{all[0].low, all[1].low, all[2].low};
  const double size = std::max({all[0].size(), all[1].size(), all[2].size(), DBL_MIN});
  std::vector<Item> items = mapped(triangles_, [&](const Triangle& t) {
    const auto [from, to] = longest_side(positions, t);
    const Vec3 middle = 1 / size * (0.5 * (from + to) - low);
    const Vec3 normal = cross(positions[t[1]] - positions[t[0]], positions[t[2]] - positions[t[0]]);
    return Item{t,
                {static_cast<float>(middle[0]), static_cast<float>(middle[1]),
                 static_cast<float>(middle[2])},
                static_cast<float>(length(to - from) / size),
                length(normal) < kThin * dot(to - from, to - from)};
  });
  // A leaf has at least half its size, unless lengths split it.
  nodes_.reserve(4 * items.size() / kLeafSize + 1);
  build(items, 0);
  std::ranges::transform(items, triangles_.begin(), &Item::triangle);
}

std::array<Range, 3> RayCaster::box_of(std::span<const Item> items, const Axes& axes) const {
  // These shares of the box's size and of its distance from the origin cover all rounding.
  constexpr double kOfSize = 1e-7;
  constexpr double kOfDistance = 1e-14;
  std::array<Range, 3> box = {kEmptyRange, kEmptyRange, kEmptyRange};
  for (const Item& item : items) {
    const Triangle& t = item.triangle;
    const Vec3 sum = positions_[t[0]] + positions_[t[1]] + positions_[t[2]];
    for (const Index corner : t) {
      const Vec3& p = positions_[corner];
      const Vec3 with_slack = along_axes(p + kEdgeSlack * (3 * p - sum), axes);
      for (std::size_t k = 0; k < 3; ++k) box[k].include(with_slack[k]);
    }
  }
  const double margin = kOfSize * (box[0].size() + box[1].size() + box[2].size()) +
                        kOfDistance * length(Vec3{box[0].low, box[1].low, box[2].low});
  for (Range& range : box) range = {range.low - margin, range.high + margin};
  return box;
}

/// Lays a node's box along its triangles, if that makes it much smaller.
void RayCaster::lean(Node& node, std::span<const Item> items) {
  // A box that leans takes about this many times as long to test.
  constexpr double kCost = 2;
  Vec3 normal{};
  for (const Item& item : items) {
    const auto [a, b, c] = item.triangle;
    const Vec3 own = cross(positions_[b] - positions_[a], positions_[c] - positions_[a]);
    normal = dot(normal, own) < 0 ? normal - own : normal + own;
  }
  const auto [from, to] = longest_side(positions_, items[items.size() / 2].triangle);
  const Vec3 across = unit_or(cross(normal, to - from), {});
  if (across == Vec3{}) return;
  const Axes axes = {unit(to - from), across, cross(unit(to - from), across)};
  const std::array<Range, 3> box = box_of(items, axes);
  if (!(kCost * half_area(box) < half_area(node.box))) return;
  node.box = box;
  node.axes = static_cast<Index>(axes_.size());
  axes_.push_back(axes);
}

std::array<Range, 3> RayCaster::build(std::span<Item> items, Index first) {
  // Lengths within this factor are alike.
  constexpr double kAlike = 4;
  std::array<Range, 3> middles = {kEmptyRange, kEmptyRange, kEmptyRange};
  Range lengths = kEmptyRange;
  std::size_t thin = 0;
  for (const Item& item : items) {
    for (std::size_t k = 0; k < 3; ++k) middles[k].include(item.middle[k]);
    lengths.include(item.length);
    thin += item.is_thin ? 1 : 0;
  }
  const auto axis = static_cast<std::size_t>(std::ranges::max_element(middles, {}, &Range::size) -
                                             middles.begin());
  // Halving the node by place would not shrink it.
  const bool has_long = kAlike * lengths.high > middles[axis].size();

  const std::size_t own = nodes_.size();
  nodes_.emplace_back();
  Node node{{}, first, first + static_cast<Index>(items.size())};
  if (items.size() <= kLeafSize) {
    node.box = box_of(items, kUprightAxes);
  } else {
    std::size_t half = items.size() / 2;
    if (has_long && lengths.high > kAlike * lengths.low) {
      const auto is_long = [&](const Item& item) { return kAlike * item.length >= lengths.high; };
      half = items.size() - std::ranges::partition(items, is_long).size();
    } else {
      std::ranges::nth_element(items, items.begin() + std::ssize(items) / 2, {},
                               [&](const Item& item) { return item.middle[axis]; });
    }
    node.box = build(items.first(half), first);
    node.second_child = static_cast<Index>(nodes_.size());
    const std::array<Range, 3> other = build(items.subspan(half), first + static_cast<Index>(half));
    for (std::size_t k = 0; k < 3; ++k)
      node.box[k] = {std::min(node.box[k].low, other[k].low),
                     std::max(node.box[k].high, other[k].high)};
  }
  node.shared = items[0].triangle;
  for (Index& v : node.shared) {
    const auto has_it = [&](const Item& item) { return std::ranges::count(item.triangle, v) > 0; };
    if (!std::ranges::all_of(items, has_it)) v = kNoIndex;
  }
  const std::array<Range, 3> upright = node.box;
  if (has_long && 2 * thin > items.size()) lean(node, items);
  nodes_[own] = node;
  return upright;
}

double RayCaster::cast(const Vec3& origin, const Vec3& direction, Range span, double side) const {
  const auto hit = [&](const Triangle& t) {
    return hit_distance(origin, direction, {positions_[t[0]], positions_[t[1]], positions_[t[2]]},
                        side);
  };
  return Search<decltype(hit)>{*this, origin, direction, span, hit}.below(0);
}

double RayCaster::along_edge(Index from, Index to,
                             const std::function<double(const Triangle&)>& hit) const {
  const std::array ends = {from, to};
  return Search<std::decay_t<decltype(hit)>>{
      *this, positions_[from], positions_[to] - positions_[from], {0, 1}, hit, ends}
      .below(0);
}

}  // namespace bumpfit
