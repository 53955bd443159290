"""Where IQ samples come from: recordings, GNU Radio and USRPs. Each source is an iterator of chunks."""
