// Why a node was spared, in words.
#pragma once

#include "core/model/sighting.hpp"

namespace fabric_check {

constexpr const char* words_for(Excuse excuse) {
  switch (excuse) {
    case Excuse::booting:
      return "it is within boot_grace";
    case Excuse::outage:
      return "the fault is not this node's alone";
    case Excuse::addressing:
      return "a subnet, partition key, GID or bond may explain it";
    case Excuse::withheld:
      return "the job was given only some of its adapters";
    case Excuse::unclear:
      return "the fault may be at the other end";
    case Excuse::no_peers:
      return "only other nodes can show that a subnet manager is running";
    case Excuse::not_its_network:
      return "the port is not of its own network for jobs";
    case Excuse::never_worked:
      return "the port is not known ever to have worked, and no 'expect' asks for it";
    case Excuse::site_policy:
      return "the site's settings do not drain for this";
    case Excuse::seen_once:
      return "the fault was seen only once";
    case Excuse::its_switch:
      return "a switch is the cause";
    case Excuse::maintenance:
      return "it is under a maintenance reservation";
    case Excuse::maybe_its_switch:
      return "a switch may be the cause, so that takes a second check";
    case Excuse::out_of_service:
      return "it is out of service already";
    case Excuse::test:
      return "a test drains nothing";
    case Excuse::beside_job:
      return "it was seen under a running job, so that takes a check without one";
    case Excuse::second_check:
      return "that takes a second check";
    case Excuse::observing:
      return "the mode is observe";
    case Excuse::incident:
      return "more nodes than max_drained have this fault, so it is an incident";
    case Excuse::budget:
      return "max_drained is reached";
    case Excuse::no_answer:
      return "the controller did not carry it out in time";
  }
  return "";
}

}  // namespace fabric_check
