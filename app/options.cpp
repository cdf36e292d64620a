// The only file that includes CLI11, which is slow to compile.
#include "app/options.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <array>

#include "app/console.hpp"
#include "core/base/text.hpp"
#include "core/io/config/spec_keys.hpp"
#include "core/io/config/write_config.hpp"
#include "core/optics/material.hpp"

namespace bumpfit {
namespace {

struct CommandHelp {
  Command command;
  ExitStatus (*run)(const Options&);
  const char* name;
  const char* summary;
  const char* example;
};

constexpr std::array<CommandHelp, 7> kCommands = {{
    {Command::kOptimize, run_design, "optimize", "Fit the bumps and write the output folder",
     "bumpfit optimize fit.json --steps 500 -o out/quick"},
    {Command::kApply, run_design, "apply", "Write the output folder for a design as it is",
     "bumpfit apply out/fit/result.json --mesh finer.obj -o out/finer"},
    {Command::kInit, run_init, "init", "Print a commented config to start from",
     "bumpfit init height scan.png > fit.json"},
    {Command::kVerify, run_verify, "verify", "Read an exported mesh back, and score it",
     "bumpfit verify lens.json out/lens/solid.stl --sweep"},
    {Command::kGradcheck, run_gradcheck, "gradcheck",
     "Check the gradients against finite differences",
     "bumpfit gradcheck fit.json --engine wavefront"},
    {Command::kBench, run_bench, "bench", "Time forward, backward and a whole step",
     "bumpfit bench fit.json --threads 4 --json"},
    {Command::kSelfcheck, run_selfcheck, "selfcheck",
     "Compare every device and engine with the reference", "bumpfit selfcheck --device cuda"},
}};

/// CLI11 would read 010 as 8.
template <class Count>
void add_count(CLI::App& app, const char* name, Count& target, int low, int high,
               const char* help) {
  const auto store = [=, &target](const std::string& text) {
    const long long value = parse_integer(text).value_or(low - 1);
    if (value < low || value > high) {
      throw CLI::ValidationError(
          name, fmt::format("{} is not a whole number from {} to {}", in_quotes(text), low, high));
    }
    target = static_cast<int>(value);
  };
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): std::function frees it
  app.add_option_function<std::string>(name, store, help)->type_name("N");
}

double length_in(const std::string& text, const char* name,
                 const char* expected = "a number above 0") {
  const double value = parse_number(text).value_or(0);
  if (!(value > 0)) throw CLI::ValidationError(name, in_quotes(text) + " is not " + expected);
  // A config made from these lengths must have its products and ratios in range too.
  constexpr double kLongest = 1e9;
  if (value > kLongest || value < 1 / kLongest)
    throw CLI::ValidationError(name,
                               fmt::format("must be from {:g} to {:g}", 1 / kLongest, kLongest));
  return value;
}

template <class Length>
CLI::Option* add_length(CLI::App& app, const char* name, Length& target, const char* help) {
  const auto store = [=, &target](const std::string& text) { target = length_in(text, name); };
  return app.add_option_function<std::string>(name, store, help)->type_name("LENGTH");
}

template <class Choice, std::size_t kCount>
void add_choice(CLI::App& app, const char* name, Choice& target, const Names<Choice, kCount>& names,
                const char* help) {
  const auto store = [=, &target](const std::string& text) {
    const std::optional<Choice> found = value_in(names, text);
    if (!found) throw CLI::ValidationError(name, unknown_word(text, names));
    target = *found;
  };
  std::string shown;
  for (const auto& named : names) shown.append(shown.empty() ? "" : "|").append(named.first);
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): std::function frees it
  app.add_option_function<std::string>(name, store, help)->type_name(shown);
}

void add_path(CLI::App& app, const char* name, std::optional<std::string>& target, const char* type,
              const char* help) {
  const auto store = [=, &target](const std::string& text) {
    if (text.empty()) throw CLI::ValidationError(name, "the path is empty");
    target = text;
  };
  app.add_option_function<std::string>(name, store, help)->type_name(type);
}

constexpr const char* kNoEngine = "Changes no result: this runs in double on the CPU";

/// These take the same options as the commands that use an engine, so that one script serves all.
bool has_no_engine(Command command) {
  return command == Command::kApply || command == Command::kVerify;
}

const char* steps_help(Command command) {
  if (command == Command::kBench) return "Steps to time [about a second's worth]";
  return command == Command::kOptimize ? "Steps that a fit takes"
                                       : "Set optimizer.steps; this command runs no steps";
}

void add_job_options(CLI::App& app, Command command, Options& options) {
  Overrides& overrides = options.overrides;
  app.add_option("CONFIG", options.config, "The JSON config")->required()->type_name("");
  if (command == Command::kVerify) {
    app.add_option("MESH", options.verified_mesh, "The exported mesh to check")
        ->required()
        ->type_name("");
    app.add_flag("--sweep", options.sweep, "Also trace nearer and farther, and write sweep.png");
    app.add_flag("--images", options.images, "Write the light of each picture, as traced-N.npy");
    Fabrication& fabrication = options.fabrication;
    CLI::Option* cutter = add_length(app, "--cutter", fabrication.cutter,
                                     "Also score the part as a ball of this radius cuts it");
    add_length(app, "--stepover", fabrication.stepover,
               "Between the ball's passes [a tenth of its radius]")
        ->needs(cutter);
    add_length(app, "--layers", fabrication.layer, "Also score it as printed in layers this high")
        ->excludes(cutter);
    add_length(app, "--polish", fabrication.polish,
               "Also score it after a polish that smooths this width");
  }
  if (command == Command::kOptimize) {
    app.add_flag("--draft", overrides.draft, "Make the mesh, detail and pictures half as fine");
    app.add_flag("--resume", options.resume, "Refuse a checkpoint that this job cannot go on from");
    add_count(app, "--checkpoint-every", options.checkpoint_seconds, 0, 1'000'000,
              "Seconds between checkpoints [3]");
  }
  if (command != Command::kGradcheck && command != Command::kBench) {
    add_path(app, "-o,--output", options.output, "DIR", "The output folder [out/<config's stem>]");
  }
  add_path(app, "--mesh", overrides.mesh, "FILE", "Use this mesh in place of the config's mesh");
  add_path(app, "--target", overrides.target, "FILE", "Use this target for the first loss");
  add_count(app, "--steps", overrides.steps, 0, kMostSteps, steps_help(command));
  app.add_option("--set", overrides.assignments, "Change a config key; may be repeated")
      ->type_name("dotted.key=JSON")
      ->allow_extra_args(false);
  add_choice(app, "--engine", options.engine, kEngineNames,
             has_no_engine(command) ? kNoEngine : "The fast engine, or the reference [tiled]");
}

void add_common_options(CLI::App& app, Command command, Options& options) {
  add_choice(app, "--device", options.device, kDeviceNames,
             has_no_engine(command) ? kNoEngine : "Where to compute [auto]");
  add_count(app, "--threads", options.threads, 1, 1024, "CPU threads [all cores]");
  app.add_flag("--quiet", options.quiet, "Print only warnings and errors");
  app.add_flag("--json", options.json, "Print the report on standard output");
}

void add_init_options(CLI::App& app, Options& options) {
  app.add_option("KIND", options.init.kind, "What to design or measure")
      ->required()
      ->check(
          CLI::IsMember({"height", "caustic", "mirror", "beam", "relief", "lenslets", "measure"}));
  InitOptions& init = options.init;
  const auto store_targets = [&](const std::vector<std::string>& paths) {
    if (std::ranges::count(paths, "") > 0)
      throw CLI::ValidationError("TARGET", "the path is empty");
    init.targets = paths;
    options.overrides.target = paths.front();
  };
  app.add_option_function<std::vector<std::string>>(
         "TARGET", store_targets,
         "A height map, an OBJ or a picture; for measure, a scan or photographs [an example]")
      ->type_name("");
  add_length(app, "--size", init.size, "For optics, measure and height: the width in mm");
  add_length(app, "--exaggerate", init.exaggerate,
             "For height: the factor on a model's heights [1]")
      ->type_name("FACTOR");
  add_length(app, "--base", init.base, "For height: the mm under a model's lowest point [3]");
  const auto store_distances = [&init](const std::string& list) {
    for (const std::string& text : CLI::detail::split(list, ','))
      init.distances.push_back(length_in(text, "--distance"));
    init.distance = init.distances.front();
  };
  app.add_option_function<std::string>(
         "--distance", store_distances,
         "For optics and measure: to the screen, in mm; one for each photograph, as in 7,12")
      ->type_name("LENGTH");
  add_length(app, "--ior", init.ior, "For measure: the index of refraction [1.49]")
      ->type_name("INDEX");
  app.add_flag("--linear", init.is_linear,
               "For measure: the photographs hold a camera's raw counts");
  add_length(app, "--picture-width", init.picture_width,
             "For optics: the width in mm of the picture or the patch");
  add_length(app, "--picture-height", init.picture_height,
             "For beam: the patch's height in mm [its width]");
  add_choice(app, "--shape", init.is_disc, kOutlineNames,
             "For optics: the plate's outline [rectangle]");
  const auto store_material = [&init](const std::string& text) {
    if (!value_in(kMaterialNames, text))
      throw CLI::ValidationError("--material", unknown_word(text, kMaterialNames));
    init.material = text;
  };
  app.add_option_function<std::string>("--material", store_material,
                                       "For lenses: acrylic, polycarbonate, resin or glass")
      ->type_name("NAME");
  add_length(app, "--stock", init.stock, "For optics: the stock's thickness in mm");
  add_length(app, "--cutter", init.cutter,
             "For caustic and mirror: the ball cutter's radius in mm");
  const auto store_light = [&init](const std::string& text) {
    init.is_sunlit = text == "sun";
    if (!init.is_sunlit)
      init.lamp_distance = length_in(text, "--light", "sun, or a lamp's distance");
  };
  app.add_option_function<std::string>("--light", store_light,
                                       "For optics: sun, or a lamp's distance in mm")
      ->type_name("LIGHT");
  add_length(app, "--light-width", init.lamp_width, "For a lamp: its width in mm");
  add_length(app, "--lumens", init.lumens, "For a lamp: its flux")->type_name("FLUX");
  add_path(app, "--emission", init.emission, "FILE",
           "For a lamp: its IES or EULUMDAT table [a flat LED]");
}

/// Names a mistyped command or option, and the nearest true one.
std::optional<std::string> misspelling(const CLI::App& app) {
  const CLI::App* scope = app.get_subcommands().empty() ? &app : app.get_subcommands().front();
  const std::vector<std::string> extras = app.remaining(true);
  if (extras.empty()) return std::nullopt;
  const std::string word = extras.front().substr(0, extras.front().find('='));
  std::vector<std::string> names;
  if (scope == &app && !word.starts_with('-')) {
    for (const CommandHelp& help : kCommands) names.emplace_back(help.name);
  } else if (word.starts_with('-')) {
    for (const CLI::Option* option : scope->get_options()) {
      if (option->get_group().empty()) continue;
      for (const std::string& name : option->get_lnames()) names.push_back("--" + name);
    }
  } else {
    return std::nullopt;
  }
  const std::vector<std::string_view> words(names.begin(), names.end());
  return in_quotes(word) + " is unknown here; " + suggestion(word, words);
}

/// Returns the man page's part on the commands, which is their help.
std::string commands_in_roff(const CLI::App& app) {
  std::string text;
  for (const CommandHelp& command : kCommands) {
    text += fmt::format(".SS {}\n.nf\n{}.fi\n", command.name,
                        app.get_subcommand(command.name)->help("bumpfit"));
  }
  return text;
}

}  // namespace

std::variant<Options, ExitStatus> parse_options(int argc, const char* const* argv) {
  Options options;
  CLI::App app("Fits a height field of radial bumps to a target, and exports the mesh.", "bumpfit");
  app.set_version_flag("--version", "bumpfit " BUMPFIT_VERSION);
  // The build makes config.schema.json and the man page with these hidden options. They act at
  // once, as CLI11 might otherwise demand a command first.
  app.add_flag_callback("--schema", [] { throw CLI::CallForVersion(schema_text(), 0); })
      ->trigger_on_parse()
      ->group("");
  app.add_flag_callback("--roff", [&] { throw CLI::CallForVersion(commands_in_roff(app), 0); })
      ->trigger_on_parse()
      ->group("");
  app.require_subcommand(1);
  app.get_formatter()->column_width(34);
  app.footer("Example:\n  bumpfit init height scan.png > fit.json && bumpfit optimize fit.json");
  for (const CommandHelp& help : kCommands) {
    CLI::App& sub = *app.add_subcommand(help.name, help.summary);
    sub.footer(std::string("Example:\n  ") + help.example);
    sub.callback([&] {
      options.command = help.command;
      options.run = help.run;
    });
    if (help.command == Command::kInit) {
      add_init_options(sub, options);
    } else {
      if (help.command != Command::kSelfcheck) add_job_options(sub, help.command, options);
      add_common_options(sub, help.command, options);
    }
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return kDone;
  } catch (const CLI::ParseError& error) {
    print_error(misspelling(app).value_or(std::string(error.what()) + " (see bumpfit --help)"));
    return kBadInput;
  }
  return options;
}

}  // namespace bumpfit
