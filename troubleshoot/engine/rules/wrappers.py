"""Looking through the words that only say that something failed, to the ones that say why."""

import re

from troubleshoot.engine.rules.markers import EXCEPTION_NAME

# A message made of these words alone names no cause, however it is put together.
_EMPTY_WORDS = frozenset(
    """
    error errors exception exceptions fail failed failure failures fails failing fatal critical
    internal unknown unexpected unexpectedly unhandled uncaught encountered occurred occured hit
    raised raise raising caught got issue problem something went wrong died dead die crashed crash
    abort aborted aborting terminate terminated terminating called stopped errored unavailable
    exit exited exiting code status returned return shutdown shutting down killed restarting
    cancelled
    a an the in on at to of for from with while when during due by after before into as or and
    is was were are has have had been be being not no never did does do will could can cannot
    couldn't can't unable this that it its some one all any other another already again more most
    following previous earlier above below last first root cause caused see look check please
    stack trace stacktrace traceback recent call details detail detailed log logs info information
    message reason original output complete standard stderr stdout result observed successfully
    engine engines enginecore core worker workers proc procs process processes subprocess child
    shard shards webserver server service scheduler executor model models instance version state
    stub python backend rank ranks thread task tasks loop event function method forward async
    request requests response responses application asgi app job command script handler callback
    background client manager launcher controller detokenizer pid id future retrieved rpc remote
    start started starting startup initialize initializing initialization init load loading loaded
    create creating creation build building built execute execution executing run running step
    processing handle handling serve serving compile compiling compilation download downloading
    warmup infer inference generate generation generating completion chat stream generator
    preprocessing prompt inputs configuring incomplete prefill decode batch dumping dump input
    data stats throwing without active ended sub unrecoverable primary normally but user direction
    per none type false n s llm vllm sglang triton tensorrt trt mpi ray distributed deadlock
    might mq v api fast grpc http session group ignored runtime cleanly finished exec local engine's
    """.split()  # noqa: SIM905
)
_FAILING = re.compile(
    r"(?i)error|exception|fail|fatal|die[ds]|dead|crash|abort|terminat|unavailable|cannot|unable"
    r"|could not|incomplete|dumping|stopped|traceback|caused by"
)
# Names that say where, not why.
_NAMES = re.compile(
    r"""(?ix)
    \b(?:model|models|load|ensemble|directory|method|function|thread|worker|process|task|instance
        |request|requestid|command|callback|of)\ (?:'[^']{0,400}'|"[^"]{0,400}"|`[^`]{0,400}`
        |\S*[_\d-]\S*(?<![:.,]))
    | \(\w*_\w+\) | \bin\ (?:[a-z]+_\w+|(?-i:[A-Z][a-z]+[A-Z]\w*))
    | 0x[0-9a-f]+ | \brank=\d+ | \[[\w./-]+:\d+:?\ ?[\w./-]*\]
    | \((?:\.{0,2}/)?[\w./-]+:\d+\) | \{[^{}]{0,80}\} | \b(?:[a-z_0-9]+\.)+(?=(?-i:[A-Z]))
    | <(?:function|Task|Handle|bound)\ .*
    """
)
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Za-z][a-z']*|[^\x00-\x7f]")
# Wrappers with words of their own.
_WRAPPER = re.compile(
    r"""(?x)
    \[TensorRT-LLM\]\[ERROR\]\ ? | what\(\):\ ? | \[StatusCode\.\w+\]\ | \[[45]\d\d\]\ ?
    | \d+:\ (?=\S)
    | (?:Invalid\ argument|Not\ found|Unsupported|Already\ exists|INVALID_ARGUMENT)(?::|\ -)\ (?=\S)
    | ensemble\ '[^']*'\ depends\ on\ '[^']*'\ which\ has\ no\ loaded\ version\.?\ ?
    | \S+\ \|\ \d+\ \|\ (?=UNAVAILABLE)
    | in\ ensemble\ '[^']*',\ | Poll\ failed\ for\ model\ directory\ '[^']*':\ ?
    | thread\ '[^']*'\ (?:\(\d+\)\ )?panicked\ at\ (?:\S+:\d+:\d+:\ ?)?
    | terminate\ called\ (?:after\ throwing\ an\ instance\ of\ '[^']*'|recursively)\ ?
    | (?:docker:\ )?Error\ response\ from\ daemon:\ (?=failed\ to\ create|OCI)
    | (?:failed\ to\ create\ (?:task\ for\ container|(?:containerd|shim)(?:\ task)?)
        | (?:OCI\ runtime|runc)\ create\ failed | unable\ to\ start\ container\ process
        | error\ during\ container\ init | error\ running\ (?:prestart\ )?hook(?:\ \#\d+)?):\ ?
    | exit\ status\ \d+,\ stdout:\ ,\ stderr:\ ?(?:Auto-detected\ mode\ as\ '\w+'\ ?)?
    | \{"detail":\ ?\[\{ | (?:Reason:\ )?(?:ImagePullBackOff|ErrImagePull
        |(?:Create|Run)Container(?:Config)?Error)$
    | (?:Error\ code:\ \d+\ -\ )?\{?["'](?:error|detail|object)["']:\ ?(?:["']error["'],\s?|\{\s?)?
        (?:["']message["']:\ ?)?["']
    | make(?:\[\d+\])?:\ \*\*\*\ \[.*\]\ Error\ \d+ | ninja:\ build\ stopped.*
    | FAILED:\ (?:\[code=\d+\]\ )?\S+$
    | Ninja\ build\ failed.* | Error\ building\ extension\ '\w+'(?::\ \[\d+/\d+\].*)?
    | The\ following\ operation\ failed\ in\ the\ TorchScript\ interpreter\.\ ?
    | (?:error:\ )?(?:subprocess-exited-with-error|metadata-generation-failed|ld\ returned\ \d.*)
    | collect2:\ | ×\ .*did\ not\ run\ successfully\. | error:\ failed\ to\ run\ custom\ build.*
    | error:\ (?:could\ not|failed\ to)\ compile\ `.* | process\ didn't\ exit\ successfully:.*
    | (?:Failed\ (?:building\ \w+\ for|to\ build)|Could\ not\ build\ wheels\ for)\ .*
    | (?:subprocess\.)?CalledProcessError:\ .* | \d+\ errors?\ (?:detected|generated).*
    | [\w.]+Error:\ (?=[\w.]+Error:\ ) | Exception\ in\ callback\ .*
    | [\w.]*BackendCompilerFailed:\ backend=.{1,200}?\ raised:
    | [\w.]*ValidationError:\ \d+\ validation\ errors?\ for\ \S+$
    | (?:\[PG\ [^\]]*\]\ |\[Rank\ \d+\]\ )?(?:Process\ group|NCCL)\ watchdog\ thread\ terminated
        \ with\ exception:
    | Please\ (?:check|see|look)\ [^.:]*\blogs?\b[^.:]*
    | Error\ compiling\ objects\ for\ extension.* | [^\n]{1,100}\ \.\.\.\ error$
    | Dumping\ (?:input\ data|scheduler).* | Primary\ job\ terminated\ normally.*
    | Model\ architectures\ \[[^\]]*\]\ failed\ to\ be\ inspected.*
    | Error\ in\ inspecting\ model\ architecture\ '\w+' | Exception\ ignored\ .*
    | (?:[\w.]+\.)?RayTaskError(?:\(\w+\))?:\ ray::.* | \S+\.py\ FAILED | Root\ Cause\ \(first.*
    | Failed\ to\ import\ [\w.]+\ because\ of\ the\ following\ error\ \(look\ up[^)]*\):\ ?
    """
)
# Says what failed, in words of its own, but not why.
_NO_REASON = re.compile(
    r"(?i)(?:\W*[\w.]*(?:error|exception): )?"
    r"(?:(?:failed to|unable to|could not|(?:error|exception) (?:in|while|during|when)) [^:,;]*+"
    r"|[^:,;]* failed(?: to (?:start|load))?(?:\. logs:.*)?)[.:!]*"
)
_ADVICE = re.compile(r"(?:If (?:it|you|this)|Please (?:report|file|open)|See|To troubleshoot) ")
_CLAUSE_END = re.compile(r"[:.!;]\s+(?=\S)| - |:$|\n")
_FILLER = re.compile(r"[\s:;,.*-]*")
_MOST_LAYERS = 16


def is_empty(clause: str) -> bool:
    """Tell whether a clause says nothing about why."""
    bare = _NAMES.sub(" ", clause[:600])
    if bare == "Error Internal":  # A status of CUTLASS, and all that a failed kernel says.
        return False
    return all(word.lower() in _EMPTY_WORDS for word in _WORD.findall(bare))


def core_start(text: str) -> int:
    """Return where the cause starts in a message, or the message's length if it names none.

    The class of an exception that stands right before the cause is part of it. A newline ends a
    clause.
    """
    at, kept = 0, None
    for _ in range(_MOST_LAYERS):
        if at >= len(text):
            break
        if wrapper := _WRAPPER.match(text, at):
            at = _FILLER.match(text, wrapper.end()).end()  # type: ignore[union-attr]
            continue
        end = _CLAUSE_END.search(text, at)
        clause = text[at : end.start()] if end else text[at:]
        is_advice = text[max(0, at - 2) : at] == ". " and _ADVICE.match(clause)
        if not (is_advice or is_empty(clause)):
            return at if kept is None else kept
        kept = at if EXCEPTION_NAME.fullmatch(clause) else None
        at = end.end() if end else len(text)
    return min(at, len(text))


def gives_no_reason(message: str) -> bool:
    """A path is a reason of a kind: it names the file at fault."""
    return " /" not in message.partition(". Logs:")[0] and bool(_NO_REASON.fullmatch(message[:400]))


def announces(message: str) -> bool:
    """Tell whether a message is worded as the heading of a traceback."""
    return bool(re.search(r"(?i)\bexception in |^logging error|:$|^\w+\(\)$", message[:400]))


def reports_failure(text: str) -> bool:
    return bool(_FAILING.search(text[:600]))
