# Shows the output of `bats --tap`, and appends each test's outcome to the file `results`.
{ print; fflush() }

/^1\.\.[0-9]+$/ { planned = substr($0, 4) + 0 }

/^(not )?ok [0-9]+ / {
  outcome = /^not / ? "failed" : / # skip/ ? "skipped" : "passed"
  sub(/^(not )?ok [0-9]+ /, "")
  print outcome, $0 >>results
  ran++
}

END { while (ran++ < planned) print "failed", "a test did not run" >>results }
