# Relative paths start at this file's folder. docs/configuration.md lists every setting.
queue_dir: var/queue
problems_dir: problems
state_dir: var/state
log_dir: var/log
