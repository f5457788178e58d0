# shellcheck shell=sh
# Cleans up after a server when standard input closes, which it does however the
# writer ends. Each line is the server's process id, or empty while it has none.
# Arguments: the server's folder; the signal that ends it.
server=
while read -r line; do server=$line; done

if [ -n "$server" ]; then
	kill -s "$2" "$server"
	kill -s CONT "$server"
	# Postgres removes this file last. It gives frozen backends five seconds.
	tries=0
	while [ -e "$1/data/postmaster.pid" ] && [ $((tries += 1)) -le 200 ]; do sleep 0.05; done
fi
rm -rf "$1"
