#include "core/growth/proxy.hpp"

#include <Eigen/Cholesky>
#include <Eigen/LU>
#include <algorithm>
#include <cmath>

#include "core/base/groups.hpp"

namespace bumpfit {
namespace {

using Matrix2 = Eigen::Matrix2d;
using Vector2 = Eigen::Vector2d;
using Matrix6 = Eigen::Matrix<double, 6, 6>;
using Vector6 = Eigen::Matrix<double, 6, 1>;

/// Proxies that overlap less than this count as orthogonal, which saves their integral.
constexpr double kNegligibleOverlap = 1e-4;
/// Even an amplitude cannot change for free, or two nearly equal proxies could stand for anything.
constexpr double kLeastDamping = 0.003;

/// Returns the map from the plane to the proxy's own (u, v).
Matrix2 whitening(const Proxy& proxy) {
  Matrix2 rows;
  rows << proxy.along.x / proxy.sigma_u, proxy.along.y / proxy.sigma_u,
      -proxy.along.y / proxy.sigma_v, proxy.along.x / proxy.sigma_v;
  return rows;
}

/// A proxy times these are orthonormal, and span its derivatives by all its parameters.
Vector6 hermite(const Vector2& p) {
  constexpr double kRoot2 = std::numbers::sqrt2;
  Vector6 values;
  values << 1, kRoot2 * p.x(), kRoot2 * p.y(), kRoot2 * (p.x() * p.x() - 0.5),
      kRoot2 * (p.y() * p.y() - 0.5), 2 * p.x() * p.y();
  return values;
}

/// Returns the inner products of two proxies' six functions. The product of the proxies is a
/// Gaussian, under which three Gauss-Hermite nodes a side integrate the polynomials exactly.
Matrix6 inner_products(const Proxy& a, const Proxy& b) {
  const double scale = overlap(a, b);
  Matrix6 products = Matrix6::Zero();
  if (scale < kNegligibleOverlap) return products;
  const Matrix2 to_a = whitening(a);
  const Matrix2 to_b = whitening(b);
  const Vector2 apart(b.center.x - a.center.x, b.center.y - a.center.y);
  const Matrix2 spread = (to_a.transpose() * to_a + to_b.transpose() * to_b).inverse();
  const Vector2 middle = spread * to_b.transpose() * to_b * apart;
  const Matrix2 axes = std::numbers::sqrt3 * Matrix2(spread.llt().matrixL());
  const auto weight = [](int node) { return node == 0 ? 2.0 / 3 : 1.0 / 6; };
  for (int i = -1; i <= 1; ++i) {
    for (int j = -1; j <= 1; ++j) {
      const Vector2 p = middle + axes * Vector2(i, j);
      products.noalias() += scale * weight(i) * weight(j) * hermite(to_a * p) *
                            hermite(to_b * (p - apart)).transpose();
    }
  }
  return products;
}

}  // namespace

double overlap(const Proxy& a, const Proxy& b) {
  // The two covariances are summed along a's axes.
  const auto seen_from_a = [&](Point p) { return Point{dot(a.along, p), cross(a.along, p)}; };
  const Point along = seen_from_a(b.along);
  const Point u = b.sigma_u * along;
  const Point v = b.sigma_v * Point{-along.y, along.x};
  const double xx = a.sigma_u * a.sigma_u + u.x * u.x + v.x * v.x;
  const double yy = a.sigma_v * a.sigma_v + u.y * u.y + v.y * v.y;
  const double xy = u.x * u.y + v.x * v.y;
  const double inverse = 1 / (xx * yy - xy * xy);
  const Point d = seen_from_a(b.center - a.center);
  return 2 * std::sqrt(a.sigma_u * a.sigma_v * b.sigma_u * b.sigma_v * inverse) *
         std::exp(-0.5 * inverse * (yy * d.x * d.x - 2 * xy * d.x * d.y + xx * d.y * d.y));
}

double own_share(const Proxy& proxy, std::span<const Proxy> neighbours,
                 std::span<const double> damping) {
  const auto count = static_cast<Eigen::Index>(neighbours.size());
  if (count == 0) return 1;
  Eigen::MatrixXd gram = Eigen::MatrixXd::Identity(6 * count, 6 * count);
  Eigen::VectorXd projection(6 * count);
  for (Eigen::Index i = 0; i < count; ++i) {
    projection.segment<6>(6 * i) = inner_products(neighbours[i], proxy).col(0);
    gram.diagonal().segment<5>(6 * i + 1).array() += damping[i];
    for (Eigen::Index j = 0; j < i; ++j) {
      gram.block<6, 6>(6 * i, 6 * j) = inner_products(neighbours[i], neighbours[j]);
    }
  }
  gram.diagonal().array() += kLeastDamping;
  constexpr double kLeastShare = 1e-4;  // Callers divide by the share.
  const double share = 1 - gram.llt().matrixL().solve(projection).squaredNorm();
  return share > kLeastShare ? share : kLeastShare;
}

ProxyIndex::ProxyIndex(std::span<const Proxy> proxies) : proxies_(proxies) {
  for (Index i = 0; i < proxies.size(); ++i) {
    Octave& octave = octaves_[octave_of(proxies[i])];
    octave.members.push_back(i);
    octave.centers.push_back(proxies[i].center);
  }
  for (auto& [number, octave] : octaves_) {
    octave.neighbours = std::make_unique<Neighbours>(octave.centers);
  }
}

int ProxyIndex::octave_of(const Proxy& proxy) const {
  return std::ilogb(proxy.sigma() / proxies_.front().sigma());
}

std::vector<Index> ProxyIndex::overlapping(const Proxy& proxy, double least) const {
  // Proxies of very different sizes overlap little, as do all but the nearest of one size.
  constexpr int kOctavesApart = 3;
  constexpr std::size_t kPerOctave = 10;
  if (proxies_.empty()) return {};
  std::vector<std::pair<double, Index>> found;
  const int own = octave_of(proxy);
  for (const auto& [number, octave] : octaves_) {
    if (std::abs(number - own) > kOctavesApart) continue;
    for (const Neighbour& near : octave.neighbours->nearest(proxy.center, kPerOctave)) {
      const Index other = octave.members[near.index];
      const double amount = overlap(proxy, proxies_[other]);
      if (amount > least) found.emplace_back(-amount, other);
    }
  }
  std::ranges::sort(found);
  return mapped(found, &std::pair<double, Index>::second);
}

std::vector<Index> ProxyIndex::select_disjoint(std::span<const Index> order, std::size_t count,
                                               double most) const {
  std::vector<Index> taken;
  std::vector<bool> is_taken(proxies_.size());
  std::vector<bool> is_excluded(proxies_.size());
  for (const Index i : order) {
    if (taken.size() == count) break;
    if (is_excluded[i]) continue;
    const std::vector<Index> others = overlapping(proxies_[i], most);
    if (std::ranges::any_of(others, [&](Index other) { return is_taken[other]; })) continue;
    for (const Index other : others) is_excluded[other] = true;
    is_taken[i] = true;
    taken.push_back(i);
  }
  return taken;
}

}  // namespace bumpfit
