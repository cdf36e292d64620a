// The file is a line of text that names the format and its version, then little-endian: the
// problem's hash, the hash of the rest, and doubles in the order of visit(). A list starts with its
// length. Any change of that order needs a new version, and a reader for the old one.
#include "core/solver/checkpoint.hpp"

#include <fmt/format.h>

#include <cstring>

#include "core/support/binary.hpp"
#include "core/support/errors.hpp"
#include "core/support/hash.hpp"
#include "core/support/input_file.hpp"
#include "core/support/output_file.hpp"
#include "core/support/text.hpp"

namespace bumpfit {
namespace {

constexpr std::string_view kMagic = "bumpfit checkpoint ";
constexpr int kVersion = 1;

struct Damage : std::exception {};

/// Writes the values that it visits or, if it is given numbers, reads them.
class Archive {
 public:
  Archive() = default;
  explicit Archive(std::vector<double> numbers) : numbers_(std::move(numbers)), reads_(true) {}

  [[nodiscard]] const std::vector<double>& numbers() const { return numbers_; }
  [[nodiscard]] bool is_spent() const { return at_ == numbers_.size(); }

  template <class... Values>
  void operator()(Values&... values) {
    (visit(values), ...);
  }

 private:
  void visit(double& value) {
    if (reads_ && is_spent()) throw Damage();
    reads_ ? void(value = numbers_[at_++]) : numbers_.push_back(value);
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
  void visit(Bump& b) {
    (*this)(b.center, b.amplitude, b.radius_u, b.radius_v, b.angle, b.fixed, b.elliptical,
            b.limits);
  }
  void visit(Plane& p) { (*this)(p.offset, p.tilt, p.fixed); }
  void visit(Field& f) { (*this)(f.bumps, f.plane); }
  void visit(AdamState& a) { (*this)(a.mean, a.square, a.beta1_power, a.beta2_power); }
  void visit(Progress& p) { (*this)(p.step, p.best_step, p.finite, p.best_objective); }
  void visit(RunState& s) { (*this)(s.field, s.bump_memory, s.plane_memory, s.best, s.progress); }
  void visit(Verdict& v) {
    (*this)(v.accepted, v.has_base, v.adds_pair, v.newest, v.length, v.scale, v.least_energy);
  }
  void visit(Coordinates& c) { (*this)(c.at); }
  void visit(Metric& m) { (*this)(m.diagonal, m.center_xy, m.follow_u, m.follow_v); }
  void visit(PolishMemory& p) {
    (*this)(p.verdict, p.base_bumps, p.base_plane, p.vectors, p.metric, p.numbers);
  }
  void visit(Schedule& s) { (*this)(s.learning_rate, s.steps, s.first_step, s.descent, s.blur); }
  void visit(Snapshot& s) { (*this)(s.field, s.step, s.objective); }
  void visit(Course::Round& r) { (*this)(r.bumps, r.objective); }
  void visit(Course& c) {
    (*this)(c.phase, c.turn, c.placings, c.wanted, c.count, c.rounds, c.is_on_plateau, c.rmse,
            c.enough);
  }
  void visit(Checkpoint& c) {
    (*this)(c.state, c.polish, c.schedule, c.course, c.best, c.history, c.rate_share, c.seconds);
  }

  std::vector<double> numbers_;
  std::size_t at_ = 0;
  bool reads_ = false;
};

bool is_consistent(const Checkpoint& c) {
  const std::size_t bumps = c.state.field.bumps.size();
  if (c.state.best.bumps.size() != bumps ||
      c.polish.has_value() != (c.schedule.descent == Descent::kPolish))
    return false;
  return !c.polish ||
         (c.polish->base_bumps.size() == bumps && c.polish->metric.size() == bumps + 1 &&
          c.polish->vectors.size() == PolishMemory::kVectorsPerRow * (bumps + 1) &&
          c.polish->numbers.size() == PolishMemory::kNumbers &&
          c.polish->verdict.newest < PolishMemory::kPairs);
}

}  // namespace

void write_checkpoint(const std::filesystem::path& file, std::uint64_t problem,
                      Checkpoint checkpoint) {
  Archive archive;
  archive(checkpoint);
  const std::vector<double>& numbers = archive.numbers();
  OutputFile out(file);
  out.write(fmt::format("{}{}\n", kMagic, kVersion));
  out.write(bytes_of(problem));
  out.write(bytes_of(Hash().add(numbers).value()));
  for (const double number : numbers) out.write(bytes_of(number));
  out.publish();
}

Checkpoint read_checkpoint(const std::filesystem::path& file, std::uint64_t problem) {
  const std::string bytes = read_bytes(file, kMostMeshBytes);
  std::string_view rest = bytes;
  const std::string_view title = take_line(rest);
  const long long version =
      title.starts_with(kMagic) ? parse_integer(title.substr(kMagic.size())).value_or(0) : 0;
  if (version > kVersion)
    throw InputError(file, fmt::format("has version {}, which is newer than {}, the latest that "
                                       "this bumpfit reads; update bumpfit",
                                       version, kVersion));
  try {
    if (version < 1 || rest.size() <= 16 || rest.size() % 8 != 0 ||
        rest.substr(8, 8) != bytes_of(Hash().add(rest.substr(16)).value()))
      throw Damage();
    if (!rest.starts_with(bytes_of(problem))) {
      throw InputError(file,
                       "is of another problem: the config, the mesh or a target has changed; undo "
                       "that, or leave out --resume to start again");
    }
    std::vector<double> numbers(rest.size() / 8 - 2);
    std::memcpy(numbers.data(), &rest[16], rest.size() - 16);
    Archive archive(std::move(numbers));
    Checkpoint checkpoint;
    archive(checkpoint);
    if (!archive.is_spent() || !is_consistent(checkpoint)) throw Damage();
    return checkpoint;
  } catch (const Damage&) {
    throw InputError(file, "is a damaged checkpoint; leave out --resume to start again");
  }
}

}  // namespace bumpfit
