# A start, one request and a clean stop.
{}
