#include "core/solve/growing_run.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/groups.hpp"
#include "core/field/exact_heights.hpp"
#include "core/field/lattice.hpp"
#include "core/growth/placer.hpp"
#include "core/growth/pruning.hpp"
#include "core/solve/basin_hopping.hpp"

namespace bumpfit {
namespace {

/// Bumps enter in this many rounds, so that each batch sees the residual that the last one left.
constexpr int kRounds = 24;
/// The count follows this power of the round, so the first, largest bumps enter a few at a time.
constexpr double kRoundExponent = 1.5;
/// Rough rounds are longer, so more of them are spent while the bumps are few.
constexpr double kRoughRoundExponent = 2;
/// Under a stopping rule the cap may be far off, so rounds grow by a factor.
constexpr double kRoundFactor = 1.25;
/// Exchanges and the polish usually take this factor off the error that the rounds leave.
constexpr double kHopedGain = 1.1;
/// Bumps that are placed together may not overlap, so a round may need several placings.
constexpr int kMostPlacingsPerRound = 8;
/// Each looks at the whole of a large grid, so a rough round leaves the rest to the next.
constexpr int kMostRoughPlacings = 2;

/// Divides a run's steps among the rounds, the exchanges and the final stage.
struct Budget {
  int round_steps;
  int exchanges;
  int exchange_steps;  ///< An exchange takes this many with the extra bumps, and as many without.

  Budget(int steps, bool polishes, bool has_rounds, bool is_rough) {
    // Adam converges more slowly than the polish, so without one these two parts get more.
    // A rough run settles its wide bumps well, while they are few and a step costs little.
    const double growing_share = is_rough ? 0.52 : polishes ? 0.3 : 0.45;
    const double final_share = is_rough ? 0.18 : polishes ? 0.25 : 0.3;
    // Beyond these many steps the two parts get only kLateShare of a run. The rest goes to the
    // exchanges, which go on gaining when the others do not.
    constexpr double kAmpleGrowing = 1000;
    constexpr double kAmplePolish = 600;
    constexpr double kLateShare = 0.02;
    // Half an exchange is short, so that a run has room for several.
    constexpr int kMostExchangeSteps = 60;
    constexpr int kRunPerExchangeSteps = 16;
    const int growing =
        static_cast<int>(std::min(growing_share * steps, kAmpleGrowing + kLateShare * steps));
    const int final_steps = static_cast<int>(
        std::min(final_share * steps, polishes ? kAmplePolish + kLateShare * steps : kInfinity));
    round_steps = growing / (kRounds + 1);
    exchange_steps = std::clamp(steps / kRunPerExchangeSteps, 1, kMostExchangeSteps);
    // Without rounds the user's bumps need longer to show which of them are stranded.
    constexpr int kStartRounds = 4;
    if (!has_rounds) round_steps *= kStartRounds;
    const int exchanging = steps - (has_rounds ? growing : round_steps) - final_steps;
    exchanges = (exchanging + exchange_steps) / (2 * exchange_steps);
    if (exchanges > 0) exchange_steps = exchanging / (2 * exchanges);
  }
};

bool gains_from_tolerance(const Problem& problem) {
  // A smaller job is done in seconds as it is. An exact table can cost 25 times a Gaussian.
  const std::size_t fewest_points = problem.shape.table.empty() ? 500'000 : 20'000;
  const HeightTarget* target = problem.height_target();
  return problem.points.size() >= fewest_points && problem.losses.size() == 1 &&
         target != nullptr && target->penalty.norm == Norm::kL2 && lattice_for_levels(problem);
}

/// Rough rounds take L-BFGS, and steps from the exchanges. That saves a quarter of the time for up
/// to 1% of the RMSE, which only a slow job is worth. A stopping rule needs its exchanges.
bool gains_from_rough_rounds(const Problem& problem, const Plan& plan) {
  const GrowthRules& rules = *plan.growth;
  return plan.polish && !rules.until_rmse && !rules.plateau &&
         (rules.count >= kThriftyCount || !problem.shape.table.empty());
}

class Grower {
 public:
  Grower(const Problem& problem, Run& run, const Plan& plan)
      : problem_(problem),
        run_(run),
        plan_(plan),
        rules_(*plan.growth),
        may_be_rough_(gains_from_tolerance(problem)),
        has_rough_rounds_(may_be_rough_ && gains_from_rough_rounds(problem, plan) &&
                          rules_.count > run.field().bumps.size()),
        budget_(plan.steps, plan.polish, rules_.count > run.field().bumps.size(),
                has_rough_rounds_),
        own_(run.field().bumps.size()),
        at_(run.plan_state()),
        placer_(problem, rules_, run.most_amplitude()) {
    at_.count = rules_.count;
    at_.wanted = own_;
  }

  void grow(const std::optional<Checkpoint>& resume_from) {
    if (resume_from) run_.resume(*resume_from);
    placer_.set_stiffness(problem_.stiffness(run_.form()));
    if (at_.phase != Phase::kStart) review();
    while (take_stage()) review();
    if (at_.enough) run_.adopt(*at_.enough);
  }

 private:
  using Phase = PlanState::Phase;

  [[nodiscard]] std::size_t size() const { return run_.field().bumps.size(); }

  [[nodiscard]] bool goes_on() const {
    return !run_.is_over() &&
           !(at_.enough && at_.enough->field.bumps.size() <= std::max<std::size_t>(own_, 1));
  }

  /// Returns false once no stage is left.
  bool take_stage() {
    if (at_.phase == Phase::kStart) {
      descend(Phase::kRounds, Method::kSteadyAdam,
              own_ > 0 ? budget_.round_steps : std::min(budget_.round_steps, 1));
      return true;
    }
    if (at_.phase == Phase::kRounds) {
      if (take_round()) return true;
      at_.phase = Phase::kExchanges;
      at_.turn = 0;
    }
    if (at_.phase != Phase::kFinal) {
      if (take_exchange()) return true;
      if (!goes_on()) return false;
      const int steps = std::max(plan_.steps - run_.step(), 0);
      if (rules_.is_far_from_quadratic && take_hop(steps)) return true;
      if (!take_rough_stage(steps)) take_final_stage(steps);
      return true;
    }
    if (run_.form().tolerance > 0 && goes_on()) {
      const int steps = std::max(plan_.steps - run_.step(), 0);
      // A residual that still falls fast may soon be smaller than the tolerance.
      constexpr double kSlowFall = 0.9;
      if (tolerance() < kSlowFall * run_.form().tolerance || !take_rough_stage(steps))
        take_final_stage(steps);
      return true;
    }
    if (!rules_.until_rmse || at_.enough || at_.count >= rules_.count || at_.is_on_plateau ||
        !goes_on())
      return false;
    steer_count();
    take_final_stage(2 * budget_.exchange_steps);
    return true;
  }

  bool take_round() {
    if (at_.wanted >= rules_.count || !goes_on()) return false;
    if (stops_growing()) {
      at_.count = std::max<std::size_t>(size(), 1);
      return false;
    }
    const double share = std::pow(static_cast<double>(++at_.turn) / kRounds,
                                  has_rough_rounds_ ? kRoughRoundExponent : kRoundExponent);
    const double grown = rules_.until_rmse || rules_.plateau
                             ? kRoundFactor * static_cast<double>(at_.wanted - own_)
                             : share * static_cast<double>(rules_.count - own_);
    at_.wanted = std::clamp(own_ + static_cast<std::size_t>(grown), at_.wanted + 1, rules_.count);
    resize(at_.wanted, has_rough_rounds_ ? kMostRoughPlacings : kMostPlacingsPerRound);
    descend(Phase::kRounds, has_rough_rounds_ ? Method::kLbfgs : Method::kSteadyAdam,
            budget_.round_steps);
    return true;
  }

  bool stops_growing() {
    if (rules_.until_rmse && at_.rmse <= kHopedGain * *rules_.until_rmse) return true;
    at_.rounds.push_back({size(), run_.latest().objective});
    const auto half = std::ranges::find_if(at_.rounds.rbegin(), at_.rounds.rend(),
                                           [&](const PlanState::Round& round) {
                                             return round.bumps > 0 && 2 * round.bumps <= size();
                                           });
    at_.is_on_plateau = rules_.plateau && half != at_.rounds.rend() &&
                        at_.rounds.back().objective >= (1 - *rules_.plateau) * half->objective;
    return at_.is_on_plateau;
  }

  /// Takes half of an exchange, which adds or removes bumps. Returns false if none is left.
  bool take_exchange() {
    // The share of extra bumps falls: large exchanges find the layout, and small ones refine it.
    constexpr double kFirstExtra = 0.48;
    constexpr double kExtraFall = 0.45;
    // After this share of the exchanges, one that leaves the objective higher is undone.
    constexpr double kGreedyFrom = 0.6;
    const Method method = plan_.polish ? Method::kLbfgs : Method::kSteadyAdam;
    const auto done = [&] { return static_cast<double>(at_.turn) / budget_.exchanges; };
    if (at_.phase == Phase::kOvergrown) {
      resize(at_.count);
      descend(Phase::kThinned, method, budget_.exchange_steps);
      return true;
    }
    if (at_.phase == Phase::kThinned) {
      if (rules_.until_rmse) {
        steer_count();
      } else if (done() >= kGreedyFrom || at_.turn + 1 == budget_.exchanges) {
        run_.return_to_best();
      }
      ++at_.turn;
    }
    if (at_.turn >= budget_.exchanges || !goes_on()) return false;
    resize(at_.count + static_cast<std::size_t>(std::ceil(
                           (kFirstExtra - kExtraFall * done()) *
                           static_cast<double>(at_.count - own_ + rules_.movable.size()))));
    descend(Phase::kOvergrown, method, budget_.exchange_steps);
    return true;
  }

  /// Takes a stage after a hop, which stays only if it gains. The mesh ripples the loss, so that no
  /// gradient leads that way. Returns false once no hop is left.
  bool take_hop(int steps_left) {
    // These are shares of the radius. The first stage only settles the bumps under the exact loss,
    // and the second tries the farther foci.
    constexpr std::array kHops = {0.0, 0.0, 0.03, 0.015};
    const auto taken = static_cast<std::size_t>(at_.turn++ - budget_.exchanges);
    at_.phase = Phase::kExchanges;
    run_.set_form({});
    if (taken > 0) run_.return_to_best();
    if (taken >= kHops.size()) return false;
    resize(at_.count);
    if (taken == 1 && rules_.focusing_sphere) {
      run_.set_bumps(
          with_farther_foci(run_.field(), *rules_.focusing_sphere, problem_.rules()).bumps);
    } else if (kHops[taken] > 0) {
      const Field wider = widened(run_.field(), kHops[taken], problem_.rules());
      const Field narrower = widened(run_.field(), -kHops[taken], problem_.rules());
      const auto objective = [&](const Field& field) { return run_.objective_of(field, {}); };
      run_.set_bumps((objective(wider) < objective(narrower) ? wider : narrower).bumps);
    }
    run_.descend(plan_.polish ? Method::kLbfgs : Method::kAdam,
                 steps_left / static_cast<int>(kHops.size() + 1 - taken));
    return true;
  }

  /// Takes a part of the final stage under a tolerance. Returns false if the rest must be exact.
  bool take_rough_stage(int steps_left) {
    // The tolerance is renewed this often.
    constexpr int kRoughSteps = 140;
    // This many exact steps undo what it cost. A table's are much dearer, and gain little.
    const int exact_steps = problem_.shape.table.empty() ? 20 : 3;
    if (!plan_.polish || steps_left < 2 * exact_steps || tolerance() == 0) return false;
    resize(at_.count);
    at_.phase = Phase::kFinal;
    run_.set_form(rough_form());
    run_.descend(Method::kLbfgs, std::min(kRoughSteps, steps_left - exact_steps));
    return true;
  }

  void take_final_stage(int steps) {
    resize(at_.count);
    descend(Phase::kFinal, plan_.polish ? Method::kLbfgs : Method::kAdam, steps);
  }

  /// Aims the count at until_rmse, as if the error fell with the square root of the count.
  void steer_count() {
    // That law is rough, so one correction stays small.
    constexpr Range kFactors{0.7, 1.3};
    const double factor =
        std::clamp(std::pow(at_.rmse / *rules_.until_rmse, 2), kFactors.low, kFactors.high);
    const auto wanted =
        static_cast<std::size_t>(std::ceil(factor * static_cast<double>(at_.count)));
    const std::size_t most = at_.enough          ? at_.enough->field.bumps.size() - 1
                             : at_.is_on_plateau ? at_.count
                                                 : rules_.count;
    at_.count = std::max({std::min(wanted, most), own_, std::size_t{1}});
  }

  void descend(Phase phase, Method method, int steps) {
    // The relaxation fades from an eighth to three quarters of the run. The rest is exact.
    constexpr double kFadeStart = 1.2;
    constexpr double kFadeRate = 1.6;
    at_.phase = phase;
    const double relaxation =
        clamped(kFadeStart - kFadeRate * run_.step() / std::max(plan_.steps, 1), 0.0, 1.0);
    run_.set_form(phase == Phase::kFinal ? LossForm{}
                  : tolerance() > 0      ? rough_form()
                                         : LossForm{relaxation});
    placer_.set_stiffness(problem_.stiffness(run_.form()));
    run_.descend(method, steps);
  }

  /// It has a feature size if every second row and column are enough to show the present bumps.
  [[nodiscard]] LossForm rough_form() const {
    // The part of the bumps that those miss may be this share of the objective.
    constexpr double kMostMissed = 0.01;
    // The engine's smoothing begins to weaken waves at this share of the highest frequency.
    constexpr double kPassBand = 0.8;
    const LossForm plain{.tolerance = tolerance()};
    if (!problem_.shape.table.empty()) return plain;
    const double step = 2 * rules_.spacing;
    double missed = 0;
    for (const Bump& bump : run_.field().bumps) {
      missed += kPi * bump.radius_u * bump.radius_v / rules_.area *
                std::pow(bump.amplitude / problem_.scales.height, 2) *
                std::erfc(kPassBand * kPi * std::min(bump.radius_u, bump.radius_v) / step);
    }
    if (missed * problem_.stiffness({}).height > kMostMissed * run_.latest().objective)
      return plain;
    return {.feature_size = step, .tolerance = plain.tolerance};
  }

  /// Returns an error in a bump's displacement that is lost in what the last stage left unfitted.
  [[nodiscard]] double tolerance() const {
    // This share leaves the final RMSE of a fractal terrain within 0.5% of an exact run.
    constexpr double kShareOfResidual = 0.05;
    if (!may_be_rough_) return 0;
    const double residual = std::sqrt(run_.latest().objective / problem_.stiffness({}).height);
    return is_finite(residual) ? kShareOfResidual * residual : 0;
  }

  void review() {
    if (!rules_.until_rmse) return;
    Snapshot latest = run_.latest();
    const std::vector<double> heights =
        exact_heights(problem_.shape, latest.field, problem_.scales.origin, problem_.points);
    at_.rmse = HeightError(problem_.height_target()->errors(heights)).rmse;
    const std::size_t most = at_.enough ? at_.enough->field.bumps.size() : rules_.count;
    if (at_.rmse <= *rules_.until_rmse && size() <= most) at_.enough = std::move(latest);
  }

  void resize(std::size_t wanted, int placings = kMostPlacingsPerRound) {
    if (run_.is_over()) return;
    std::vector<Bump> bumps = run_.field().bumps;
    for (std::size_t i = own_; i < bumps.size(); ++i) bumps[i] = placer_.limited(bumps[i]);
    run_.set_bumps(std::move(bumps));
    if (size() > wanted) thin(size() - wanted);
    for (int k = 0; k < placings && size() < wanted; ++k) {
      const auto proposals = placer_.propose(run_.field(), run_.displacement_gradient(),
                                             wanted - size(), at_.placings++);
      if (proposals.empty()) break;

      admit(proposals);
    }
  }

  /// Removes the least useful bumps. The row of a user's bump goes to the nearest grown one.
  void thin(std::size_t count) {
    std::vector<Index> grown = all_indices(size());
    grown.erase(grown.begin(), grown.begin() + static_cast<std::ptrdiff_t>(own_));
    std::vector<Index> candidates = rules_.movable;
    candidates.insert(candidates.end(), grown.begin(), grown.end());

    const std::vector<double> worths =
        rules_.is_far_from_quadratic ? run_.worths() : std::vector<double>{};
    std::vector<Index> removed =
        least_useful(placer_.sensitivity(), run_.field(), std::move(candidates), count, worths);
    std::ranges::sort(removed);
    std::erase_if(grown, [&](Index i) { return std::ranges::binary_search(removed, i); });
    for (Index& row : removed) {
      if (row >= own_) break;
      const std::vector<Bump>& bumps = run_.field().bumps;
      const auto heir = std::ranges::min_element(
          grown, {}, [&](Index i) { return length(bumps[i].center - bumps[row].center); });
      run_.swap_bumps(row, *heir);
      row = *heir;
      grown.erase(heir);
    }
    run_.remove_bumps(removed);
  }

  /// The proposed amplitudes rest on a quadratic model, so lower ones are tried too.
  void admit(const std::vector<Proposal>& proposals) {
    const Field before = run_.field();
    constexpr std::array kHeightShares = {1.0, 0.3, 0.1, 0.03, 1e-2, 1e-3, 1e-4, 1e-6};
    double lowest = kInfinity;
    for (const double share : kHeightShares) {
      Field field = before;
      for (const Proposal& proposal : proposals)
        field.bumps.push_back(placer_.bump_of(proposal, share));
      const double objective = run_.objective_of(field, run_.form());
      if (is_finite(lowest) && !(objective < lowest)) break;
      lowest = objective;
      run_.set_bumps(std::move(field.bumps));
    }
  }

  const Problem& problem_;
  Run& run_;
  const Plan& plan_;
  const GrowthRules& rules_;
  bool may_be_rough_;
  bool has_rough_rounds_;
  Budget budget_;
  std::size_t own_;  ///< This many bumps are the user's; they come first, and their rows stay.
  PlanState& at_;
  Placer placer_;
};

}  // namespace

void grow(const Problem& problem, const Plan& plan, Run& run,
          const std::optional<Checkpoint>& resume_from) {
  Grower(problem, run, plan).grow(resume_from);
}

}  // namespace bumpfit
