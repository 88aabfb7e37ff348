"""A made-up shop's logs, for the tests of times, fields and events."""

from datetime import datetime, timedelta

START = datetime(2026, 1, 5, 18, 0)


def at(minute, second=0):
    return START + timedelta(minutes=minute, seconds=second)


def app_log():
    """Ten minutes of routine. From 18:05 payments time out, the cache misses far more, and 18:06 has a trace."""
    lines = []
    for minute in range(10):
        lines += [(at(minute, second), f"INFO order {minute}{second} was packed") for second in range(0, 60, 6)]
        lines += [(at(minute, 1 + second), "WARN the cache missed") for second in range(8 if minute >= 5 else 1)]
        if minute >= 5:
            lines.append((at(minute, 30), f"ERROR the payment gateway timed out for order {minute}"))
    frames = "".join(f"\n\tat shop.ledger.Step{n}.run(Step{n}.java:{n})" for n in range(80))
    lines.append(
        (at(6, 40), f"ERROR the ledger could not be written\njava.io.IOException: wombat volume is full{frames}")
    )
    lines.append((at(1, 40), "ERROR the printer is out of paper"))
    return "".join(f"{time:%Y-%m-%d %H:%M:%S} {text}\n" for time, text in sorted(lines, key=lambda line: line[0]))


def access_log():
    """A request each 20 seconds, in UTC. The three at 18:07 fail, and one at 18:02 isn't found."""
    lines = []
    for step in range(30):
        status = 502 if step // 3 == 7 else 404 if step == 6 else 200
        user = "ana" if step == 22 else "-"
        lines.append(
            f'10.0.0.{step} - {user} [{at(0, 20 * step):%d/%b/%Y:%H:%M:%S} +0000] "GET /cart HTTP/1.1" {status} 9\n'
        )
    return "".join(lines)
