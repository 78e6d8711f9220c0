#include <gtest/gtest.h>

#include "core/step/step_route.hpp"
#include "spank/placement.hpp"

namespace fabric_check {
namespace {

constexpr RouteFacts after_prolog{.has_peers = true, .stored = Outcome::ok, .fits = true, .plain = true};

Route route_with(RouteFacts facts, bool RouteFacts::*field, bool value = true) {
  facts.*field = value;
  return choose_route(facts);
}

TEST(Route, OnlyATypedOptionOrAnotherFabricChecksAfresh) {
  EXPECT_EQ(choose_route(after_prolog), Route::stored);
  EXPECT_EQ(route_with(after_prolog, &RouteFacts::typed), Route::probe);
  EXPECT_EQ(route_with(after_prolog, &RouteFacts::fits, false), Route::probe);
  EXPECT_EQ(route_with(after_prolog, &RouteFacts::plain, false), Route::recall);
}

TEST(Route, LikeNodesJudgeTheUsersVariablesWithoutMeeting) {
  RouteFacts with_variables = after_prolog;
  with_variables.plain = false;
  EXPECT_EQ(choose_route(with_variables), Route::recall);
  with_variables.alike = true;
  EXPECT_EQ(choose_route(with_variables), Route::stored);
  EXPECT_EQ(route_with(with_variables, &RouteFacts::has_option), Route::recall);
  EXPECT_EQ(route_with(with_variables, &RouteFacts::script), Route::allocation);
}

TEST(Route, WithAnInheritedOptionNodesMeetWhetherOrNotTheyHaveThePrologsFile) {
  EXPECT_EQ(route_with(after_prolog, &RouteFacts::has_option), Route::recall);
  EXPECT_EQ(choose_route({.has_peers = true, .has_option = true}), Route::probe);
  EXPECT_EQ(choose_route({.has_peers = true, .has_option = true, .stored = Outcome::unknown, .fits = true}),
            Route::probe);
}

TEST(Route, AScriptsResultIsNotCheckedAgain) {
  for (const Outcome outcome : {Outcome::ok, Outcome::unknown, Outcome::failed}) {
    EXPECT_EQ(
        choose_route(
            {.has_peers = true, .has_option = true, .stored = outcome, .passed_on = true, .fits = true, .plain = true}),
        Route::stored);
  }
}

TEST(Route, AScriptStartsAStepUnlessThePrologsResultWillDo) {
  RouteFacts script = after_prolog;
  script.script = true;
  EXPECT_EQ(choose_route(script), Route::stored);
  EXPECT_EQ(route_with(script, &RouteFacts::plain, false), Route::allocation);
  EXPECT_EQ(choose_route({.script = true, .has_peers = true, .has_option = true}), Route::allocation);
}

TEST(Route, AOneNodeStepStillGetsItsJobsCorrections) {
  EXPECT_EQ(route_with(after_prolog, &RouteFacts::has_peers, false), Route::stored);
  EXPECT_EQ(choose_route({.has_option = true, .typed = true}), Route::alone);
}

TEST(StepProtocol, DirectivesSurviveAnySplitOfTheStream) {
  const std::vector<Directive> sent{{Order::set, "A", "x=\n'y'"}, {Order::unset, "B", ""}, {Order::complete}};
  std::string stream;
  std::vector<Directive> received;
  for (const char byte : encode_directives(sent)) {
    for (const Directive& directive : take_directives(stream += byte)) received.push_back(directive);
  }
  EXPECT_EQ(received, sent);
  EXPECT_EQ(stream, "");
}

TEST(StepProtocol, ANulInATextCannotStartAnotherDirective) {
  std::string stream = encode_directives({{Order::say, "", std::string{"a\0R\0\0", 5}}});
  EXPECT_EQ(take_directives(stream), (std::vector<Directive>{{Order::say, "", "a"}}));
}

TEST(StepProtocol, ABareOptionIsToldFromNone) {
  StepRequest request{.job = 7, .rank = 1, .nodes = 2};
  EXPECT_EQ(StepRequest::from_arguments(request.arguments()).value().items, std::nullopt);
  request.items = "";
  EXPECT_EQ(StepRequest::from_arguments(request.arguments()).value().items, "");
  request.rank = 2;
  EXPECT_FALSE(StepRequest::from_arguments(request.arguments()));
}

using Variables = decltype(Placement::variables);

TEST(Placement, ATaskGetsItsNearestPortAndEquallyNearOnesTakeTurns) {
  const std::vector<Directive> ports{
      {Order::near, "0-3,8", "HCA=a\nPORT=1\n"}, {Order::near, "4-7", "HCA=b\n"}, {Order::near, "4-7", "HCA=c\n"}};
  EXPECT_EQ(place_task(ports, {8}, 0, 3).variables, (Variables{{"HCA", "a"}, {"PORT", "1"}}));
  EXPECT_EQ(place_task(ports, {3, 4, 5}, 0, 3).variables, (Variables{{"HCA", "b"}}));
  EXPECT_EQ(place_task(ports, {6}, 1, 3).variables, (Variables{{"HCA", "c"}}));
}

TEST(Placement, AFarTaskIsWorthAWarningOnlyIfAllTasksCouldHaveBeenNear) {
  const std::vector<Directive> port{{Order::near, "0-3"}};
  EXPECT_FALSE(place_task(port, {3}, 0, 2).needlessly_far);
  EXPECT_TRUE(place_task(port, {4}, 0, 4).needlessly_far);
  EXPECT_FALSE(place_task(port, {4}, 0, 8).needlessly_far);
}

}  // namespace
}  // namespace fabric_check
