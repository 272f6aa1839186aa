import pytest

from tests.support.engine import OOM, READY, ROUTINE, SERVED, SHUT, cause_of, run, traceback

START = "INFO 03-01 09:00:00 [api.py:1] vLLM API server version 0.11.0\n"
LOADING = "INFO 03-01 09:00:01 [runner.py:2] Starting to load model org/tiny...\n"
DEAD = "RuntimeError: Engine core initialization failed. See root cause above.\n"


def outline(diagnosis):
    return [(finding.role, finding.evidence.line) for finding in diagnosis.findings]


def test_ranks_fold_into_one_finding_although_they_interleave():
    lines = traceback("frob.Jammed: gear {rank} is stuck at 0x7f{rank}0").splitlines()
    log = "".join(f"[rank{r}]: {line.format(rank=r)}\n" for line in lines for r in range(4))
    (finding,) = run(log).findings
    assert (finding.count, finding.ranks, finding.evidence.line) == (4, [0, 1, 2, 3], 13)


def test_an_unknown_cause_outranks_the_known_wrapper_on_its_line():
    diagnosis = run(
        "E0301 09:00:00.000000 1 manager.cc:5] Invalid argument: ensemble 'all' depends on 'llm' "
        "which has no loaded version. Model 'llm' loading failed with error: version 1 is at "
        "UNAVAILABLE state: Internal: gate 3 is shut\n"
    )
    assert diagnosis.verdict == "unknown_cause"
    assert [(f.signature, f.role) for f in diagnosis.findings] == [
        (None, "root_cause"),
        ("ensemble", "consequence"),
    ]
    assert diagnosis.findings[0].evidence.message == "gate 3 is shut"


@pytest.mark.parametrize(
    "wrapper",
    [
        "error: creating server: Internal - failed to load all models",
        DEAD.strip(),
        "2025-03-01T09:00:00.000000Z ERROR text_generation_launcher: Shard 0 failed to start",
        "ERROR 03-01 09:00:00 [x.py:1] Worker VllmWorkerProcess pid 7 died, exit code: -15",
        "RuntimeError: NCCL error: unhandled system error (run with NCCL_DEBUG=INFO for details)",
        "Segmentation fault (core dumped)",
        "Killed",
        "ConnectionResetError: [Errno 104] Connection reset by peer",
    ],
)
def test_fallout_is_never_the_cause(wrapper):
    alone = run(wrapper)
    assert alone.verdict == "cause_not_in_log"
    assert any("kubectl logs" in item.how and "--previous" in item.how for item in alone.missing)
    assert cause_of(f"{wrapper}\n\nValueError: gate 3 is shut\n").evidence.line == 3


@pytest.mark.parametrize(
    ("log", "command"),
    [
        (
            "[rank1]:[E301 09:00:00.1 NCCL.cpp:6] Watchdog caught collective operation timeout",
            "NCCL_DEBUG=INFO",
        ),
        ("mpirun noticed that process rank 2 exited on signal 9 (Killed).", "dmesg"),
    ],
)
def test_missing_fits_the_symptom(log, command):
    assert command in run(log).missing[0].how


@pytest.mark.parametrize(
    "log",
    [
        "INFO 03-01 09:00:00 [log.py:1] Received request a: prompt: 'why " + OOM.strip() + "'\n",
        "Prompt: 'Fix this: RuntimeError: failed', Generated text: 'Segmentation fault'\n",
        "INFO 03-01 09:00:00 [a.py:1] args: Namespace(on_error='abort', note='error: fatal')\n",
        "For debugging consider passing CUDA_LAUNCH_BLOCKING=1\n",
        "/a.py:3: UserWarning: Failed to load the image extension\n  warn(\n",
        "Requests failed: 0\nerror_rate: 0.0\n",
        "W0301 09:00:00.000000 1 metrics.cc:6] Unable to get power limit for GPU 0.\n",
        "[2025-03-01 09:00:00] Failed to read the clock. Falling back to the default.\n",
        'INFO:     127.0.0.1:1 - "GET /admin HTTP/1.1" 404 Not Found\n',
    ],
)
def test_words_of_failure_that_report_none(log):
    assert run(log).verdict == "no_failure"


def test_source_lines_match_no_signature():
    cause = cause_of(
        traceback("NameError: name 'x' is not defined", source=f"raise E('{OOM.strip()}')")
    )
    assert (cause.signature, cause.evidence.line) == (None, 4)


def test_a_bare_exception_shows_the_statement_that_raised_it():
    cause = cause_of(traceback("AssertionError", source="assert rows == 4"))
    assert cause.evidence.message == "AssertionError (raised by: assert rows == 4)"
    other = cause_of(traceback("AssertionError", source="assert ready"))
    assert cause.fingerprint != other.fingerprint


def test_a_fingerprint_ignores_numbers_paths_and_envelopes():
    first = cause_of("ValueError: /data/a/x.bin has 3 rows at 0x7f12")
    second = cause_of("[rank3]: ValueError: /mnt/x.bin has 4096 rows at 0x55aa")
    assert first.fingerprint == second.fingerprint


def test_a_cut_off_traceback_asks_for_its_end():
    diagnosis = run(traceback("").rstrip())
    assert diagnosis.verdict == "cause_not_in_log"
    assert "end of the traceback" in diagnosis.missing[0].what


@pytest.mark.parametrize(
    ("first", "line"), [("OSError: the gate file is locked", 4), ("KeyError: 'gate'", 11)]
)
def test_a_chain_starts_with_its_cause_unless_that_was_a_lookup(first, line):
    link = "\nDuring handling of the above exception, another exception occurred:\n\n"
    diagnosis = run(traceback(first) + link + traceback("ValueError: no gate in the checkpoint"))
    assert [f.evidence.line for f in diagnosis.findings if f.role == "root_cause"] == [line]


def test_an_error_that_the_server_outlived_is_not_the_crash():
    survived = READY + traceback("ValueError: the image is 0 pixels wide") + SERVED
    assert run(survived).verdict == "no_failure"
    assert outline(run(survived + traceback("RuntimeError: gate 3 is shut"))) == [
        ("root_cause", 10),
        ("warning", 5),
    ]


def test_an_error_that_failed_a_request_is_still_reported():
    failed = SERVED.replace("200 OK", "500 Internal Server Error")
    assert cause_of(READY + failed + traceback("KeyError: 'gate'") + SERVED).evidence.line == 6


def test_a_storm_of_bad_requests_does_not_explain_a_kill():
    bad = "ERROR 03-01 09:00:00 [s.py:1] ValueError: maximum context length is 8, not {}\n"
    diagnosis = run(READY + "".join(map(bad.format, range(900))) + "Killed\n")
    assert diagnosis.verdict == "cause_not_in_log"
    assert [(f.role, f.count) for f in diagnosis.findings] == [("consequence", 1), ("warning", 900)]


def test_errors_after_a_requested_shutdown_are_no_failure():
    stop = "Signal (15) received.\n"
    assert run(READY + stop + traceback("RuntimeError: the loop is closed")).verdict == "no_failure"
    assert run(READY + traceback("KeyboardInterrupt")).verdict == "no_failure"
    assert cause_of(READY + stop + START + OOM).signature == "gpu-full"


def test_a_crash_stays_a_failure_after_a_restart():
    assert cause_of(START + OOM + DEAD + START + READY + SERVED).signature == "gpu-full"


def test_a_model_that_failed_stays_a_failure_when_the_server_starts():
    log = (
        "E0301 09:00:00.000000 1 life.cc:6] failed to load 'a' version 1: Internal: gate is shut\n"
        "I0301 09:00:01.000000 1 http.cc:4] Started HTTPService at 0.0.0.0:8000\n"
    )
    assert cause_of(log).evidence.line == 1


def test_another_containers_ready_line_clears_nothing():
    assert run(f"llm-1  | {OOM}proxy-1  | {READY}").verdict == "known_cause"


def test_an_error_long_passed_yields_to_the_one_that_stopped_the_run():
    early = "ERROR 03-01 09:00:00 [a.py:1] The telemetry socket is absent\n"
    assert cause_of(early + ROUTINE + OOM).signature == "gpu-full"
    assert cause_of(early + OOM).evidence.line == 1


def test_two_independent_failures_are_both_causes():
    line = "E0301 09:00:00.000000 1 life.cc:6] failed to load '{}' version 1: Internal: {}\n"
    diagnosis = run(line.format("a", "gate 3 is shut") + line.format("b", OOM.strip()))
    assert outline(diagnosis) == [("root_cause", 1), ("root_cause", 2)]
    assert diagnosis.findings[1].runbook.slug == "gpu-full"
    assert "1 more failure" in diagnosis.summary


def test_the_cause_is_found_in_whichever_file_has_it():
    diagnosis = run("RuntimeError: Connection closed by peer [192.0.2.1]:9\n", "step\n" + OOM, DEAD)
    evidence = diagnosis.findings[0].evidence
    assert (evidence.file, evidence.line) == ("1.log", 2)


def test_across_files_the_clock_says_which_came_first():
    line = "ERROR 03-01 {} [a.py:1] ValueError: {}\n"
    late, early = (
        line.format("09:00:09", "the ring is torn"),
        line.format("09:00:01", "gate is shut"),
    )
    assert cause_of(late, early).evidence.file == "1.log"


def test_a_start_up_that_just_stops():
    quiet = run(START + LOADING)
    assert (quiet.verdict, outline(quiet)) == ("no_failure", [("warning", 2)])
    exited = run(START + LOADING + "a.py:2: UserWarning: 1 leaked semaphore objects to clean up\n")
    assert (exited.verdict, outline(exited)) == ("cause_not_in_log", [("consequence", 2)])
    stuck = run(START + "INFO 03-01 09:00:01 [a.py:2] Waiting for shard 0 to be ready\n" * 9)
    assert stuck.verdict == "cause_not_in_log"
    assert run(START + LOADING + READY).findings == []


def test_a_known_warning_is_the_cause_only_of_a_run_that_failed():
    warning = "WARNING 03-01 09:00:01 [ray.py:3] The required GPUs exceeds the total here\n"
    assert cause_of(START + warning + DEAD).confidence == "medium"
    assert run(START + warning + READY).verdict == "no_failure"
    assert cause_of(START + warning + OOM).signature == "gpu-full"


def test_explains_turns_an_earlier_match_into_fallout():
    log = (
        "OSError: shard file 1 was not written\nRuntimeError: MPI size 1 != TP size 2 * PP size 4\n"
    )
    diagnosis = run(log)
    assert outline(diagnosis) == [("root_cause", 2), ("consequence", 1)]
    assert diagnosis.findings[0].runbook.commands[0].text == "mpirun -n 8 ./serve"


def test_a_specific_entry_wins_over_its_family():
    specific = cause_of("ModuleNotFoundError: No module named 'mpi4py'")
    family = cause_of("ModuleNotFoundError: No module named 'gate'")
    assert (specific.signature, specific.confidence) == ("no-mpi", "high")
    assert (family.signature, family.confidence) == ("any-module", "medium")


@pytest.mark.parametrize(("version", "confidence"), [("0.11.0.dev1", "high"), ("1.2.0", "medium")])
def test_a_version_outside_the_entrys_range_lowers_confidence(version, confidence):
    log = f"TensorRT-LLM version: {version}\nRuntimeError: MPI size 1 != TP size 2 * PP size 1\n"
    assert (cause_of(log).signature, cause_of(log).confidence) == ("ranks", confidence)


@pytest.mark.parametrize("padding", [0, 2100], ids=["short", "large"])
@pytest.mark.parametrize(
    ("context", "distance", "signature"),
    [
        ("rope_scaling", 30, "rope"),
        ("rope_scaling", 45, None),
        ("rope_scaling legacy_mode", 3, None),
    ],
)
def test_requires_and_unless_look_within_their_lines(padding, context, distance, signature):
    log = (
        "ok\n" * padding
        + f"{context}\n"
        + "ok\n" * distance
        + "KeyError: 'type'\n\n"
        + "ok\n" * padding
    )
    cause = cause_of(log)
    assert (cause.signature, cause.values) == (
        signature,
        {"field": "rope_scaling"} if signature else {},
    )


@pytest.mark.parametrize(
    "log",
    [
        'Input [Text 0]: "Explain this:\nRuntimeError: the gate is shut"\nOutput [Text 0]: "No"\n',
        "[    1.200000] ACPI Error: AE_NOT_FOUND, while resolving a name\n",
        "Warning FailedScheduling 9m scheduler 0/3 nodes fit\nNormal Scheduled 6m scheduler Done\n",
        "gpu1:1:1 [0] ib.cc:94 NCCL WARN Call to ibv_open failed\n"
        "gpu1:1:1 [0] NCCL INFO Init COMPLETE",
        "If you get `CUDA error: invalid device function`, check the library path.\n",
        "WARNING 03-01 09:00:00 [ops.py:1] Import error: No module named 'extra'\n",
        "".join(f"[rank{n}]:[W301 09:00:00.1 a.cc:1] Waiting for pending work\n" for n in range(8)),
    ],
)
def test_failures_that_pass(log):
    assert run(log).verdict == "no_failure"


def test_the_last_runs_error_comes_before_an_earlier_runs():
    assert cause_of(START + "ValueError: gate 3 is shut\n" + START + OOM).signature == "gpu-full"


def test_an_error_an_hour_before_the_crash_is_not_the_crash():
    log = (
        "I0301 09:00:00.000000 1 http.cc:4] Started HTTPService at 0.0.0.0:8000\n"
        "E0301 09:01:00.000000 1 life.cc:6] failed to load 'a' version 1: Internal: gate is shut\n"
        "I0301 10:00:00.000000 1 life.cc:8] successfully loaded 'b'\n"
        "terminate called after throwing an instance of 'std::out_of_range'\n  what():  no slot 4\n"
    )
    assert cause_of(log).evidence.message == "no slot 4"


SGLANG = "[2025-03-01 09:00:00 TP{}] {}\n".format
BAR = "Capturing batches:   0%|      | 0/7 [00:00<?, ?it/s]\n"


@pytest.mark.parametrize(
    "before",
    [
        SGLANG(0, "Failed to import smi with ImportError('no smi')")
        + SGLANG(0, "Load weight begin"),
        "Exception in thread Thread-1 (_report):\n" + traceback("OSError: no such probe") + BAR,
        "ERROR: This container was built for NVIDIA Driver Release 595.58 or later, but\n",
    ],
)
def test_an_error_after_which_the_start_up_went_on_is_not_the_cause(before):
    assert cause_of(before + traceback(SHUT)).evidence.message == SHUT.strip()


@pytest.mark.parametrize("step", [SGLANG(1, "Load weight begin"), BAR])
def test_another_ranks_progress_excuses_nothing(step):
    log = SGLANG(0, SHUT.strip()) + step + SGLANG(1, "OSError: the lock is held")
    assert cause_of(log).evidence.line == 1


@pytest.mark.parametrize(
    "lines",
    [
        ['  File "/a.py", line 1, in f', "  [Previous line repeated 2 more times]"],
        ["PC: @     0x75f02f49d908  (unknown)  progress()", "    @ ... and at least 1 more frames"],
        ["triton.compiler.errors.CompilationError: at 2:4:", "def gate(", "x = fail(y)", "    ^"],
        [
            "RuntimeError: The following operation failed in the TorchScript interpreter.",
            "Traceback of TorchScript, serialized code (most recent call last):",
            *('  File "code/a.py", line 17, in forward', "    f(x)", "    ~~~~ <--- HERE"),
            *("class Gate(Module):", "  __parameters__ = []"),
        ],
        [
            "RuntimeError: Ninja build failed. Ninja output:",
            "ninja: Entering directory `/cache/ops'",
            *("[1/3] /usr/bin/nvcc -c a.cu -o a.o", "FAILED: [code=2] a.o", "c++ -c b.cc -o b.o"),
        ],
    ],
    ids=["recursion", "native", "kernel", "torchscript", "ninja"],
)
@pytest.mark.parametrize("prefix", ["", "ERROR 03-01 09:00:00 [core.py:1] "])
def test_what_stands_between_a_wrapper_and_its_cause(lines, prefix):
    log = "".join(f"{prefix}{line}\n" for line in [*lines, SHUT.strip()])
    assert cause_of(log).evidence.line == len(lines) + 1


def test_a_job_that_was_cancelled_failed_only_if_slurm_gives_a_reason():
    log = (
        f"{READY}srun: Job step aborted: Waiting up to 32 seconds for job step to finish.\n"
        "slurmstepd: error: *** JOB 7 ON gpu1 CANCELLED AT 2025-03-01T09:00:00{} ***\n"
    )
    assert run(log.format("")).verdict == "no_failure"
    assert cause_of(log.format(" DUE TO NODE FAILURE")).evidence.line == 3
    assert cause_of(log.format("") + traceback(OOM)).signature == "gpu-full"


def test_an_errno_of_success_is_no_served_request():
    assert cause_of(SHUT + "read from peer 4: Success\n" * 4).evidence.line == 1


def test_only_a_server_fails_by_coming_to_an_orderly_end():
    end = BAR + "Warning: destroy_process_group() was not called before program exit\n"
    assert run(LOADING + end).verdict == "no_failure"
    assert run(START + LOADING + end).verdict == "cause_not_in_log"


def test_nothing_that_ends_the_process_is_harmless():
    message = "RuntimeError: Unable to get power limit"
    assert run(traceback(message)).verdict == "no_failure"
    assert run(traceback(message, function="<module>")).verdict == "unknown_cause"


@pytest.mark.parametrize(("gpu", "confidence"), [("Tesla T4", "high"), ("NVIDIA H100", "medium")])
def test_a_gpu_outside_the_entrys_generations_lowers_confidence(gpu, confidence):
    assert cause_of(f"GPU 0: {gpu}\nValueError: the kernel is too new\n").confidence == confidence


def test_an_entry_that_also_knows_the_wrapper_points_at_the_cause():
    cause = cause_of("RuntimeError: Ninja build failed. Ninja output:\nERROR: gate.cu is torn\n")
    assert (cause.signature, cause.evidence.line, cause.count) == ("torn", 2, 2)


def test_a_table_of_statistics_is_no_error():
    assert run(f"{READY}Error breakdown:\n  NO_ANSWER : 355\n").verdict == "no_failure"


def test_a_failed_build_asks_for_the_builds_output():
    (missing,) = run("make: *** [Makefile:9: all] Error 2").missing
    assert "build" in missing.what
