<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="shaderdb" tests="9" failures="5" errors="1" skipped="0">
    <testcase classname="shaderdb" name="runs are complete and comparable">
      <error message="On gpu, the changed code of 10 programs was not executed.">On gpu, the changed code of 10 programs was not executed.</error>
    </testcase>
    <testcase classname="shaderdb" name="wrong-answer"></testcase>
    <testcase classname="shaderdb" name="new-failure">
      <failure message="1 finding">gpu: b/crash: crashed: panic in c/large.frag: shaderdb compile b/crash&#xA;</failure>
    </testcase>
    <testcase classname="shaderdb" name="lost-variant">
      <failure message="1 finding">gpu: c/large.frag FS SIMD16&#xA;</failure>
    </testcase>
    <testcase classname="shaderdb" name="new-spill">
      <failure message="1 finding">gpu: c/large.frag FS SIMD8: spills 0 -&gt; 3&#xA;</failure>
    </testcase>
    <testcase classname="shaderdb" name="significant">
      <failure message="1 finding">gpu: inst +9.16% in total, +5.91% by application (1 helped, 8 hurt), p = 0.0078&#xA;</failure>
    </testcase>
    <testcase classname="shaderdb" name="over-budget"></testcase>
    <testcase classname="shaderdb" name="slowdown">
      <failure message="1 finding">compile time +4.13% ± 0.53% (n=12); the floor is 1%&#xA;</failure>
    </testcase>
    <testcase classname="shaderdb" name="shader-slowdown"></testcase>
  </testsuite>
</testsuites>
