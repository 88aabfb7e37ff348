#!/usr/bin/env bash
# Makes the spoken sentences in speech/, with the Flite synthesiser and FFmpeg.
set -euo pipefail
cd "$(dirname "$0")/speech"

say() {
  flite -voice "$2" -t "$3" -o /dev/stdout |
    ffmpeg -v error -y -i - -map_metadata -1 -fflags +bitexact -c:a libopus -b:a 20k "$1.opus"
}

say battery rms "We agreed that the battery must last for a whole month."
say garden slt "The roses in the garden need water every morning."
say invoice rms "The invoice for the kitchen is due in March."
say action rms "The next action item is to call the plumber."
say password rms "The new password is 7 4 9 2 6 1 8 3."
