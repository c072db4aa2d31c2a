# Shared by the install scripts. Source it.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/ccdgen

have() { command -v "$1" >/dev/null 2>&1; }

as_root() {
	if [ "$(id -u)" -eq 0 ]; then
		"$@"
	elif have sudo; then
		sudo "$@"
	else
		echo "This needs root, and there is no sudo: $*" >&2
		return 1
	fi
}

apt_get() { as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 "$@"; }

# apt_update tries again, since `update` has a lock of its own, for which it does not wait.
apt_update() {
	tries=0
	until apt_get update; do
		tries=$((tries + 1))
		[ "$tries" -lt 10 ] || return 1
		sleep 5
	done
}

# apt_install fetches the package lists only when the ones at hand do not serve.
apt_install() {
	apt_get install -y --no-install-recommends "$@" >/dev/null 2>&1 ||
		{ apt_update && apt_get install -y --no-install-recommends "$@" >/dev/null; }
}

# server_versions prints a line for each server in the places where cmd/internal/testbed/server looks.
server_versions() (
	IFS=:
	for dir in $PATH "$cache/mysql-8.4/bin" /usr/sbin /usr/libexec /opt/homebrew/opt/mysql@8.4/bin /usr/local/opt/mysql@8.4/bin "$cache/mysql-8.0/bin"; do
		for program in "$dir/mysqld" "$dir/mariadbd"; do
			if [ -x "$program" ]; then "$program" --no-defaults --version 2>/dev/null || true; fi
		done
	done
)
