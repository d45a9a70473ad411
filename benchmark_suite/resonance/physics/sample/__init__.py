"""What a sample makes of the cross sections: transmissions and yields."""
