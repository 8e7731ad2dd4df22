"""The accessibility tree as an element source: AT-SPI, UI Automation and macOS AX behind `AccessibilityTree`."""
