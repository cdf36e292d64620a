#include "core/solver/growing_run.hpp"

#include <algorithm>
#include <cmath>

#include "core/growth/placer.hpp"
#include "core/growth/pruning.hpp"
#include "core/solver/scores.hpp"

namespace bumpfit {
namespace {

constexpr int kRounds = 24;
/// Under a stopping rule the cap may be far off, so rounds grow by a factor.
constexpr double kRoundFactor = 1.25;
/// Exchanges and the polish usually take this factor off the error that the rounds leave.
constexpr double kHopedGain = 1.1;
constexpr int kMostPlacingsPerRound = 8;

struct Budget {
  int round_steps;
  int exchanges;
  int exchange_steps;  ///< with the extra bumps, and as many again without

  Budget(int steps, bool polishes) {
    // A long run spends what it has over on exchanges, which go on gaining when the rest do not.
    const int growing =
        static_cast<int>(std::min((polishes ? 0.3 : 0.45) * steps, 1000 + 0.02 * steps));
    const int settling =
        static_cast<int>(polishes ? std::min(0.25 * steps, 600 + 0.02 * steps) : 0.3 * steps);
    round_steps = growing / (kRounds + 1);
    exchange_steps = std::clamp(steps / 16, 1, 60);
    const int exchanging = steps - growing - settling;
    exchanges = (exchanging + exchange_steps) / (2 * exchange_steps);
    if (exchanges > 0) exchange_steps = exchanging / (2 * exchanges);
  }
};

class Grower {
 public:
  Grower(const Problem& problem, Run& run, const SolverOptions& options)
      : problem_(problem),
        run_(run),
        options_(options),
        rules_(*options.growth),
        budget_(options.steps, options.polish),
        own_(run.field().bumps.size()),
        count_(rules_.count),
        placer_(problem, rules_, run.most_amplitude()) {}

  Solution grow() {
    run_rounds();
    for (int k = 0; k < budget_.exchanges && goes_on(); ++k) {
      // Large exchanges find the layout, whatever they cost; the small, late ones must pay.
      const double done = static_cast<double>(k) / budget_.exchanges;
      exchange(0.48 - 0.45 * done);
      if (rules_.until_rmse) {
        steer_count();
      } else if (done >= 0.6 || k + 1 == budget_.exchanges) {
        run_.return_to_best();
      }
    }
    if (goes_on()) settle(std::max(options_.steps - run_.step(), 0));
    while (rules_.until_rmse && !enough_ && count_ < rules_.count && !is_on_plateau_ && goes_on()) {
      steer_count();
      settle(2 * budget_.exchange_steps);
    }
    return conclude();
  }

 private:
  [[nodiscard]] std::size_t size() const { return run_.field().bumps.size(); }

  [[nodiscard]] bool goes_on() const {
    return !run_.is_over() &&
           !(enough_ && enough_->field.bumps.size() <= std::max<std::size_t>(own_, 1));
  }

  void run_rounds() {
    follow_blur();
    descend(Descent::kSteadyAdam,
            own_ > 0 ? budget_.round_steps : std::min(budget_.round_steps, 1));
    const bool has_rule = rules_.until_rmse || rules_.plateau;
    std::size_t wanted = own_;
    for (int round = 1; wanted < rules_.count && goes_on(); ++round) {
      if (stops_growing()) {
        count_ = std::max<std::size_t>(size(), 1);
        return;
      }
      const double share = std::pow(static_cast<double>(round) / kRounds, 1.5);
      const double grown = has_rule ? kRoundFactor * static_cast<double>(wanted - own_)
                                    : share * static_cast<double>(rules_.count - own_);
      wanted = std::clamp(own_ + static_cast<std::size_t>(grown), wanted + 1, rules_.count);
      resize(wanted);
      follow_blur();
      descend(Descent::kSteadyAdam, budget_.round_steps);
    }
  }

  bool stops_growing() {
    if (rules_.until_rmse && rmse_ <= kHopedGain * *rules_.until_rmse) return true;
    rounds_.push_back({size(), run_.latest().objective});
    const auto half = std::find_if(rounds_.rbegin(), rounds_.rend(), [&](const Round& round) {
      return round.bumps > 0 && 2 * round.bumps <= size();
    });
    is_on_plateau_ = rules_.plateau && half != rounds_.rend() &&
                     rounds_.back().objective >= (1 - *rules_.plateau) * half->objective;
    return is_on_plateau_;
  }

  void exchange(double share) {
    const Descent descent = options_.polish ? Descent::kPolish : Descent::kSteadyAdam;
    resize(count_ +
           static_cast<std::size_t>(std::ceil(share * static_cast<double>(count_ - own_))));
    follow_blur();
    descend(descent, budget_.exchange_steps);
    resize(count_);
    follow_blur();
    descend(descent, budget_.exchange_steps);
  }

  void settle(int steps) {
    set_blur(0);
    resize(count_);
    descend(options_.polish ? Descent::kPolish : Descent::kAdam, steps);
  }

  /// The error falls about as the root of the count.
  void steer_count() {
    const double factor = std::clamp(std::pow(rmse_ / *rules_.until_rmse, 2), 0.7, 1.3);
    const auto wanted = static_cast<std::size_t>(std::ceil(factor * static_cast<double>(count_)));
    const std::size_t most = enough_          ? enough_->field.bumps.size() - 1
                             : is_on_plateau_ ? count_
                                              : rules_.count;
    count_ = std::max({std::min(wanted, most), own_, std::size_t{1}});
  }

  void set_blur(double blur) {
    run_.set_blur(blur);
    placer_.set_blur(blur);
  }

  /// The blur fades from an eighth to three quarters of the run.
  void follow_blur() {
    set_blur(clamped(1.2 - 1.6 * run_.step() / std::max(options_.steps, 1), 0.0, 1.0));
  }

  void descend(Descent descent, int steps) {
    run_.descend(descent, steps);
    if (!rules_.until_rmse) return;
    Run::Snapshot latest = run_.latest();
    rmse_ = summarize(height_errors(problem_, *problem_.leading_height_loss(),
                                    score(problem_, latest.field).heights))
                .rmse;
    const std::size_t most = enough_ ? enough_->field.bumps.size() : rules_.count;
    if (rmse_ <= *rules_.until_rmse && size() <= most) enough_ = std::move(latest);
  }

  void resize(std::size_t wanted) {
    if (run_.is_over()) return;
    std::vector<Bump> bumps = run_.field().bumps;
    for (std::size_t i = own_; i < bumps.size(); ++i) bumps[i] = placer_.limited(bumps[i]);
    run_.set_bumps(std::move(bumps));
    while (size() > wanted) {
      run_.remove_bumps(least_useful(placer_.ground(), run_.field(), own_, size() - wanted));
    }
    for (int k = 0; k < kMostPlacingsPerRound && size() < wanted; ++k) {
      const auto proposals = placer_.propose(run_.field(), run_.rise_gradient(), wanted - size());
      if (proposals.empty()) break;
      admit(proposals);
    }
  }

  /// The proposed amplitudes rest on a quadratic model, so lower ones are tried too.
  void admit(const std::vector<Proposal>& proposals) {
    const Field before = run_.field();
    double lowest = kInfinity;
    for (const double share : {1.0, 0.3, 0.1, 0.03, 1e-2, 1e-3, 1e-4, 1e-6}) {
      Field field = before;
      for (const Proposal& proposal : proposals)
        field.bumps.push_back(placer_.bump_of(proposal, share));
      const double objective = run_.objective_of(field);
      if (is_finite(lowest) && !(objective < lowest)) break;
      lowest = objective;
      run_.set_bumps(std::move(field.bumps));
    }
  }

  Solution conclude() {
    const bool ended_early = run_.is_over();
    Solution solution = run_.finish();
    if (enough_) {
      solution.field = std::move(enough_->field);
      solution.best_step = enough_->step;
    }
    if (ended_early) return solution;
    solution.stop_reason = enough_                               ? StopReason::kRmse
                           : is_on_plateau_                      ? StopReason::kPlateau
                           : rules_.until_rmse || rules_.plateau ? StopReason::kCount
                                                                 : StopReason::kSteps;
    return solution;
  }

  struct Round {
    std::size_t bumps;
    double objective;
  };

  const Problem& problem_;
  Run& run_;
  const SolverOptions& options_;
  const GrowthRules& rules_;
  Budget budget_;
  std::size_t own_;    ///< the user's bumps, which come first and stay
  std::size_t count_;  ///< the present aim
  Placer placer_;
  std::vector<Round> rounds_;
  bool is_on_plateau_ = false;
  double rmse_ = kInfinity;              ///< after the last stretch, under until_rmse
  std::optional<Run::Snapshot> enough_;  ///< the smallest state that met until_rmse
};

}  // namespace

Solution grow(const Problem& problem, Run& run, const SolverOptions& options) {
  return Grower(problem, run, options).grow();
}

}  // namespace bumpfit
