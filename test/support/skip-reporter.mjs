/** Names every skipped test with its reason. With TASKVERIFY_TEST_NO_SKIP set, a skip fails the run. */
export default class SkipReporter {
  onTestRunEnd(modules) {
    const tests = modules.flatMap((module) => [...module.children.allTests()]);
    const inState = (state) => tests.filter((test) => test.result().state === state);
    const skipped = inState("skipped");
    if (skipped.length > 0) {
      const reasons = new Set(skipped.map(describe));
      console.log(`\n${"!".repeat(78)}\n!! ${skipped.length} TESTS WERE SKIPPED, so this run does not cover them:`);
      for (const reason of reasons) console.log(`!!   ${reason}`);
      console.log("!".repeat(78));
      if (process.env.TASKVERIFY_TEST_NO_SKIP) process.exitCode = 1;
    }
    console.log(`${inState("passed").length} passed, ${inState("failed").length} failed, ${skipped.length} skipped`);
  }
}

function describe(test) {
  return `${test.module.relativeModuleId}: ${test.result().note ?? test.parent.name ?? test.name}`;
}
