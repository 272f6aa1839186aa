packages: [numpy>=2, numpy<2]
setup: pip install --quiet 'numpy>=2'
answer: '"data":[3.5]'
check_shows: '2.'
