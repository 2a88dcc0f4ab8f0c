"""What every importer shares: turning another tool's span into ours."""
