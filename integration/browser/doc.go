// Package browser tests the HTML pages in headless Chromium. Its tests need the build tag browser.
package browser
