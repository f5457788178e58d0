#!/bin/sh
# Installs PostgreSQL with pgvector, and Valkey, at the absolute path $1.
set -eu
umask 022
target=$1
mkdir -p "$(dirname "$target")"

# closed succeeds if some folder above the path keeps other users out.
closed() (
	while [ "$1" != / ]; do
		set -- "$(dirname "$1")"
		[ -n "$(find -H "$1" -prune -perm -001)" ] || return 0
	done
	return 1
)

# Under root Postgres runs as nobody, and its programs cannot be moved once they are
# installed. So a private checkout gets a link to a folder outside it.
prefix=$target
if [ "$(id -u)" = 0 ] && closed "$target"; then
	outside=$(mktemp -d /var/tmp/lore-servers.XXXXXX)
	trap 'rm -rf "$outside"' EXIT
	chmod 755 "$outside"
	prefix=$outside/servers
fi

rm -rf "$target"
micromamba create -q -y -p "$prefix" -c conda-forge postgresql=18 pgvector=0.8 valkey-server=9
if [ "$prefix" != "$target" ]; then
	ln -s "$prefix" "$target"
	trap - EXIT
	echo "Installed in $prefix, where the user nobody can run Postgres."
fi
