// The file is a line of text that names the format and its version. Then come, little-endian, the
// problem's hash, the hash of the rest, and doubles in the order of visit(). A list starts with its
// length. Any change of that order needs a new version, and a reader for the old one.
// What visit_table() takes comes last, and only a run that is fitting its table has it.
#include "core/io/export/checkpoint_file.hpp"

#include <fmt/format.h>

#include <cstring>

#include "core/base/text.hpp"
#include "core/io/config/read_config.hpp"
#include "core/io/config/write_config.hpp"
#include "core/io/files/binary.hpp"
#include "core/io/files/hash.hpp"
#include "core/io/files/input_file.hpp"
#include "core/io/files/output_file.hpp"
#include "core/io/raster/sidecars.hpp"

namespace bumpfit {
namespace {

constexpr std::string_view kMagic = "bumpfit checkpoint ";

struct Damage : std::exception {};

/// Version 1 stored the plane as a last row among the bumps, with six coordinates as they have.
struct FirstVersionState {
  struct Lbfgs {
    LbfgsControl control;
    Field base;
    std::vector<Coordinates<6>> vectors;
    std::vector<BumpMetric> metric;
    std::vector<double> products;
  };

  Field field, best;
  std::vector<AdamState<6>> adam;
  AdamState<6> plane;
  Progress progress;
  std::optional<Lbfgs> lbfgs;

  [[nodiscard]] OptimizerState migrated() const {
    const auto three = [](const std::array<double, 6>& v) { return std::array{v[0], v[1], v[2]}; };
    OptimizerState state{field, {best.bumps, adam}, {{best.plane}}, progress};
    state.plane.adam = {
        {three(plane.mean), three(plane.square), plane.beta1_power, plane.beta2_power}};
    if (!lbfgs) return state;
    const std::size_t rows = lbfgs->metric.size();
    if (rows == 0) throw Damage();
    state.lbfgs = {lbfgs->control, lbfgs->products};
    state.bumps.base = lbfgs->base.bumps;
    state.plane.base = {lbfgs->base.plane};
    state.bumps.metric.assign(lbfgs->metric.begin(), lbfgs->metric.end() - 1);
    state.plane.metric = {{{three(lbfgs->metric.back().diagonal.at)}}};
    for (std::size_t i = 0; i < lbfgs->vectors.size(); ++i) {
      const Coordinates<6>& vector = lbfgs->vectors[i];
      i % rows + 1 < rows ? state.bumps.vectors.push_back(vector)
                          : state.plane.vectors.push_back({three(vector.at)});
    }
    return state;
  }
};

/// Writes the values that it visits, a block at a time, or reads them if it is given numbers.
class Archive {
 public:
  explicit Archive(TakeBytes take) : take_(std::move(take)) {}
  Archive(std::vector<double> numbers, bool is_first_version)
      : numbers_(std::move(numbers)), reads_(true), has_detail_(!is_first_version) {}

  void flush() {
    take_({reinterpret_cast<const char*>(numbers_.data()), sizeof(double) * numbers_.size()});
    numbers_.clear();
  }
  [[nodiscard]] bool is_spent() const { return at_ == numbers_.size(); }

  template <class... Values>
  void operator()(Values&... values) {
    (visit(values), ...);
  }

  void visit_table(Checkpoint& c) {
    if (reads_ ? is_spent() : c.state.field.table.empty()) return;
    (*this)(c.state.field.table, c.state.table, c.best.field.table);
    if (c.plan.enough) visit(c.plan.enough->field.table);
  }

 private:
  /// A block stays in the cache, while a lens's whole checkpoint has 100 MB.
  static constexpr std::size_t kBlockNumbers = 8192;

  void visit(double& value) {
    if (reads_ && is_spent()) throw Damage();
    reads_ ? void(value = numbers_[at_++]) : numbers_.push_back(value);
    if (!reads_ && numbers_.size() == kBlockNumbers) flush();
  }

  template <class T>
  requires std::is_integral_v<T> || std::is_enum_v<T>
  void visit(T& value) {
    auto number = static_cast<double>(value);
    visit(number);
    if (!(number >= 0 && number < 0x1p31)) throw Damage();
    value = static_cast<T>(static_cast<int>(number));
  }

  template <class T, std::size_t kCount>
  void visit(std::array<T, kCount>& items) {
    for (T& item : items) visit(item);
  }

  template <class T>
  void visit(std::vector<T>& items) {
    std::size_t size = items.size();
    visit(size);
    if (reads_ && size > numbers_.size() - at_) throw Damage();
    items.resize(size);
    for (T& item : items) visit(item);
  }

  template <class T>
  void visit(std::optional<T>& item) {
    bool is_there = item.has_value();
    visit(is_there);
    if (is_there) visit(item ? *item : item.emplace());
  }

  void visit(Point& p) { (*this)(p.x, p.y); }
  void visit(OwnLimits& l) { (*this)(l.least_radius, l.most_radius, l.most_amplitude, l.sphere); }
  /// A conic other than 0 follows the rest, and a flag announces it.
  void visit(Bump& b) {
    constexpr unsigned kIsElliptical = 1;
    constexpr unsigned kHasConic = 2;
    unsigned flags = (b.elliptical ? kIsElliptical : 0) | (b.conic != 0 ? kHasConic : 0);
    (*this)(b.center, b.amplitude, b.radius_u, b.radius_v, b.angle, b.fixed, flags, b.limits);
    b.elliptical = (flags & kIsElliptical) != 0;
    if ((flags & kHasConic) != 0) (*this)(b.conic);
  }
  void visit(Plane& p) { (*this)(p.offset, p.tilt, p.fixed); }
  void visit(Field& f) {
    (*this)(f.bumps, f.plane);
    if (has_detail_) (*this)(f.detail);
  }
  /// Two floats share the bits of one double.
  void visit(DetailBlock::Vector& v) {
    auto pairs = std::bit_cast<std::array<double, DetailBlock::kSize / 2>>(v.at);
    (*this)(pairs);
    v.at = std::bit_cast<decltype(v.at)>(pairs);
  }
  void visit(DetailBlock::Metric& m) { (*this)(m.diagonal); }
  template <int kSize>
  void visit(AdamState<kSize>& a) {
    (*this)(a.mean, a.square, a.beta1_power, a.beta2_power);
  }
  template <int kSize>
  void visit(Coordinates<kSize>& c) {
    (*this)(c.at);
  }
  template <class Block>
  void visit(BlockState<Block>& b) {
    (*this)(b.best, b.adam, b.base, b.metric, b.vectors);
  }
  void visit(BumpMetric& m) { (*this)(m.diagonal, m.center_xy, m.follow_u, m.follow_v); }
  void visit(PlaneBlock::Metric& m) { (*this)(m.diagonal); }
  void visit(TableBlock::Metric& m) { (*this)(m.diagonal); }
  void visit(Progress& p) { (*this)(p.step, p.best_step, p.finite, p.best_objective); }
  void visit(LbfgsControl& c) {
    (*this)(c.accepted, c.has_base, c.adds_pair, c.newest, c.length, c.scale, c.least_energy);
  }
  void visit(LbfgsState& s) { (*this)(s.control, s.products); }
  void visit(OptimizerState& s) {
    (*this)(s.field, s.bumps, s.plane, s.progress, s.lbfgs, s.corrections, s.detail);
  }
  void visit(FirstVersionState::Lbfgs& s) {
    (*this)(s.control, s.base, s.vectors, s.metric, s.products);
  }
  void visit(FirstVersionState& s) {
    (*this)(s.field, s.adam, s.plane, s.best, s.progress, s.lbfgs);
  }
  void visit(Schedule& s) { (*this)(s.learning_rate, s.steps, s.first_step, s.method); }
  void visit(Snapshot& s) { (*this)(s.field, s.step, s.objective); }
  void visit(PlanState::Round& r) { (*this)(r.bumps, r.objective); }
  void visit(PlanState& c) {
    (*this)(c.phase, c.turn, c.placings, c.wanted, c.count, c.rounds, c.is_on_plateau, c.rmse,
            c.enough);
    if (has_detail_) (*this)(c.detail_turn, c.detail_level);
  }
  /// Its state comes before this.
  void visit(Checkpoint& c) {
    (*this)(c.schedule, c.form.relaxation, c.plan, c.best, c.history, c.rate_share, c.seconds);
    if (has_detail_) (*this)(c.form.feature_size, c.form.tolerance);
  }

  TakeBytes take_;
  std::vector<double> numbers_;
  std::size_t at_ = 0;
  bool reads_ = false;
  bool has_detail_ = true;
};

bool is_consistent(const OptimizerState& state, Method method) {
  const auto has_rows = [&](const auto& block, std::size_t rows) {
    const std::size_t remembered = state.lbfgs ? rows : 0;
    return block.best.size() == rows && block.base.size() == remembered &&
           block.metric.size() == remembered &&
           block.vectors.size() == LbfgsControl::kVectorsPerRow * remembered;
  };
  return (state.corrections.empty()
              ? has_rows(state.bumps, state.field.bumps.size()) && has_rows(state.plane, 1) &&
                    has_rows(state.table, state.field.table.size())
              : has_rows(state.detail, state.corrections.size())) &&
         state.lbfgs.has_value() == (method == Method::kLbfgs) &&
         (!state.lbfgs || (state.lbfgs->products.size() == LbfgsControl::kProducts &&
                           state.lbfgs->control.newest < LbfgsControl::kPairs));
}

}  // namespace

std::uint64_t fingerprint(const Spec& spec, int version) {
  Hash hash(version == 1);
  hash.add(settings_text(spec));
  for (const BumpSpec& bump : spec.bumps) {
    const Radii radii = bump.radius.value_or(Radii{0, 0});
    hash.add(std::array<double, 9>{bump.center.x, bump.center.y, bump.amplitude.value_or(kInfinity),
                                   radii.u, radii.v, radii.elliptical ? 1.0 : 0.0, bump.angle,
                                   static_cast<double>(bump.fixed), bump.focal_length.value_or(0)});
    if (bump.conic) hash.add(std::array{*bump.conic});
  }
  for (const std::filesystem::path& file : input_files(spec)) hash.add_file(file);
  if (version < 3) return hash.value();
  hash.add(spec.units);
  for (const std::filesystem::path& file : input_files(spec)) {
    for (const Sidecar& sidecar : sidecars_of(file)) hash.add_file(sidecar.file);
  }
  return hash.value();
}

void write_checkpoint(const std::filesystem::path& file, std::uint64_t problem,
                      Checkpoint checkpoint) {
  const auto produce = [&](const TakeBytes& take) {
    Archive archive(take);
    archive(checkpoint.state, checkpoint);
    archive.visit_table(checkpoint);
    archive.flush();
  };
  OutputFile out(file);
  out.write(fmt::format("{}{}\n", kMagic, kCheckpointVersion));
  out.write(bytes_of(problem));
  out.write(bytes_of(hash_of_parts(produce)));
  produce([&](std::string_view bytes) { out.write(bytes); });
  out.publish();
}

Checkpoint read_checkpoint(const std::filesystem::path& file,
                           const std::function<std::uint64_t(int)>& problem) {
  const std::string bytes = read_bytes(file, kMostMeshBytes);
  std::string_view rest = bytes;
  const std::string_view title = take_line(rest);
  const long long version =
      title.starts_with(kMagic) ? parse_integer(title.substr(kMagic.size())).value_or(0) : 0;
  if (version > kCheckpointVersion)
    throw CheckpointError(file,
                          fmt::format("has version {}, which is newer than {}, the latest that "
                                      "this bumpfit reads; update bumpfit",
                                      version, kCheckpointVersion));
  try {
    if (version < 1 || rest.size() <= 16 || rest.size() % 8 != 0 ||
        rest.substr(8, 8) != bytes_of(Hash(version == 1).add(rest.substr(16)).value()))
      throw Damage();
    if (!rest.starts_with(bytes_of(problem(static_cast<int>(version))))) {
      throw CheckpointError(
          file, "is of another problem: the config, the mesh or a target has changed since");
    }
    std::vector<double> numbers(rest.size() / 8 - 2);
    std::memcpy(numbers.data(), &rest[16], rest.size() - 16);
    Archive archive(std::move(numbers), version == 1);
    Checkpoint checkpoint;
    if (FirstVersionState old; version == 1) {
      archive(old, checkpoint);
      checkpoint.state = old.migrated();
    } else {
      archive(checkpoint.state, checkpoint);
      archive.visit_table(checkpoint);
    }
    checkpoint.has_other_losses = version < kCheckpointVersion;
    if (!archive.is_spent() || !is_consistent(checkpoint.state, checkpoint.schedule.method))
      throw Damage();
    return checkpoint;
  } catch (const Damage&) {
    throw CheckpointError(file, "is a damaged checkpoint");
  }
}

}  // namespace bumpfit
