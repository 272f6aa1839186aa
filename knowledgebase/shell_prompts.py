"""Patterns for a shell's prompt, shared by the readers of scripts and of logs."""

# Only a prompt looks like this. The space that follows it is not part of the pattern.
#   (venv) me@gpu-1:~/work$      me@laptop work %      [root@gpu-1 work]#      $      ❯
SHELL_PROMPT = (
    r"(?:\([\w.-]+\) +)?"
    r"(?:[\w.-]+@[\w.-]+(?::[^\s#$]*| \S+)? ?[#$%]|\[[\w.-]+@[^\]]+\][#$]|[$❯])"
)
# These further forms are a prompt only when a known program follows. Any space is included.
#   gpu-1:/work#      #      + (from set -x)      ! (in a notebook)      C:\work>
POSSIBLE_SHELL_PROMPT = (
    rf"{SHELL_PROMPT} |(?:\([\w.-]+\) )?"
    r"(?:\[?[\w.@-]*[:@ ][^\s#$]{0,200}\]? ?[#$] |[$#%+!] ?|[A-Z]:\\[^>]*>)"
)
