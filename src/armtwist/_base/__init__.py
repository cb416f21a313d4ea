"""What every layer uses: errors, parameters, files, intervals, wording, progress and the look of figures."""
